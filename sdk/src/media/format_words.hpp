#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "framewire/result.hpp"
#include "framewire/time.hpp"

// The pieces that the text of every kind of format is made of.
namespace framewire::detail {

/// The start of someone's text, in quotes and safe to print.
std::string excerpt(std::string_view text);

std::string_view trim_blanks(std::string_view text) noexcept;

/// "key=value", or a bare key. The key is in lower case.
struct FormatWord {
  std::string key;
  std::string_view value;
  std::string_view whole;

  [[nodiscard]] bool is_bare() const noexcept { return key.size() == whole.size(); }
};

/// Takes the next word off `text`. The value of `last_key` is all the rest, blanks included.
std::optional<FormatWord> take_word(std::string_view& text, std::string_view last_key = {});

Error unknown_word(const FormatWord& word, std::string_view known);

Result<void> read_number(std::string_view text, std::uint64_t& number);
Result<void> read_number(std::string_view text, std::uint32_t& number);

/// "60", "59.94" or "25/2": the value of `ratio` times `scale`, exactly.
std::string ratio_text(Rational ratio, std::uint32_t scale = 1);

/// The inverse of ratio_text(). It also reads "12.5" and "16:9".
Result<void> read_ratio(std::string_view text, Rational& ratio, std::uint32_t scale = 1);

}  // namespace framewire::detail
