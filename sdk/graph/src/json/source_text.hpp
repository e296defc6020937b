#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "framewire/result.hpp"
#include "json/problems.hpp"

// From a file as an editor saved it to strict JSON.
namespace framewire::detail::json {

inline constexpr std::size_t kMaxFileBytes = std::size_t{16} << 20U;

/// Reads one byte past the limit at most.
Result<std::string> read_bytes(const std::string& path);

/// UTF-8 without a byte order mark, from UTF-8, UTF-16 or UTF-32 with or without one.
Result<std::string> to_utf8(std::string_view bytes);

struct StrictText {
  /// Has blanks in the place of comments and trailing commas, so nothing has moved.
  std::string text;
  /// Where each key and each value starts, which the parser does not tell.
  std::vector<Place> starts;
};

std::optional<StrictText> make_strict(std::string_view utf8, Problems& problems);

}  // namespace framewire::detail::json
