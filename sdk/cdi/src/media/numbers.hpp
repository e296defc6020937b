#pragma once

#include <charconv>
#include <cstdint>
#include <span>
#include <string_view>

namespace framewire::detail::cdi_api {

/// Reads text such as "4:3": numbers of up to `most`, with each of `separators` in turn between
/// them. `numbers` has room for one more than those. Returns how many there were, or 0 if anything
/// else was there.
inline std::size_t read_numbers(std::string_view text, std::string_view separators,
                                std::uint32_t most, std::span<std::uint32_t> numbers) {
  const char* const end = text.data() + text.size();
  const char* next = text.data();
  for (std::size_t index = 0;; ++index) {
    const auto [rest, error] = std::from_chars(next, end, numbers[index]);
    if (error != std::errc{} || numbers[index] > most) return 0;
    if (rest == end) return index + 1;
    if (index == separators.size() || *rest != separators[index]) return 0;
    next = rest + 1;
  }
}

}  // namespace framewire::detail::cdi_api
