#include "media/format_words.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <numeric>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail {
namespace {

constexpr std::string_view kFormatBlanks = " \t\r\n";
constexpr std::uint64_t kLargestTerm = std::numeric_limits<std::uint32_t>::max();

/// A ratio with room for a field rate, which is twice a Rational.
struct WideRatio {
  std::uint64_t numerator;
  std::uint64_t denominator;

  [[nodiscard]] WideRatio reduced() const {
    const std::uint64_t divisor = std::max<std::uint64_t>(std::gcd(numerator, denominator), 1);
    return {numerator / divisor, denominator / divisor};
  }
};

struct NtscRate {
  std::string_view name;
  std::uint64_t per_1001_seconds;
};

/// A rate is written with the first of its names.
constexpr auto kNtscRates = std::to_array<NtscRate>({{"23.976", 24000},
                                                     {"23.98", 24000},
                                                     {"29.97", 30000},
                                                     {"47.952", 48000},
                                                     {"47.95", 48000},
                                                     {"59.94", 60000},
                                                     {"119.88", 120000},
                                                     {"239.76", 240000}});

std::optional<WideRatio> parse_wide_ratio(std::string_view text) {
  for (const NtscRate& rate : kNtscRates) {
    if (rate.name == text) return WideRatio{rate.per_1001_seconds, 1001};
  }
  const std::size_t mark = text.find_first_of("/:.");
  const auto before = parse_unsigned(text.substr(0, mark));
  if (!before || *before > 2 * kLargestTerm) return std::nullopt;
  if (mark == std::string_view::npos) return WideRatio{*before, 1};

  const std::string_view digits = text.substr(mark + 1);
  const auto after = parse_unsigned(digits);
  if (!after || *after > kLargestTerm) return std::nullopt;
  if (text[mark] != '.') return WideRatio{*before, *after};

  constexpr std::size_t kMostDecimals = 9;
  if (digits.size() > kMostDecimals) return std::nullopt;
  std::uint64_t unit = 1;
  for (std::size_t place = 0; place < digits.size(); ++place) unit *= 10;
  return WideRatio{*before * unit + *after, unit};
}

}  // namespace

std::string excerpt(std::string_view text) {
  constexpr std::size_t kShown = 80;
  return fmt::format("\"{}{}\"", printable(text.substr(0, kShown)),
                     text.size() > kShown ? "..." : "");
}

std::string_view trim_blanks(std::string_view text) noexcept {
  const std::size_t first = text.find_first_not_of(kFormatBlanks);
  if (first == std::string_view::npos) return {};
  return text.substr(first, text.find_last_not_of(kFormatBlanks) + 1 - first);
}

std::optional<FormatWord> take_word(std::string_view& text, std::string_view last_key) {
  text = trim_blanks(text);
  if (text.empty()) return std::nullopt;
  FormatWord word;
  word.whole = text.substr(0, text.find_first_of(kFormatBlanks));
  word.key = lower_case(word.whole.substr(0, word.whole.find('=')));
  if (!word.is_bare()) {
    if (!last_key.empty() && word.key == last_key) word.whole = text;
    word.value = word.whole.substr(word.key.size() + 1);
  }
  text.remove_prefix(word.whole.size());
  return word;
}

Error unknown_word(const FormatWord& word, std::string_view known) {
  return fail(Errc::invalid_argument, "{} is not one of {}", excerpt(word.whole), known);
}

Result<void> read_number(std::string_view text, std::uint64_t& number) {
  const auto value = parse_unsigned(text);
  if (!value) return fail(Errc::invalid_argument, "{} is not a whole number", excerpt(text));
  number = *value;
  return {};
}

Result<void> read_number(std::string_view text, std::uint32_t& number) {
  std::uint64_t wide = 0;
  FRAMEWIRE_TRY(read_number(text, wide));
  if (wide > kLargestTerm) return fail(Errc::invalid_argument, "{} is too large", wide);
  number = static_cast<std::uint32_t>(wide);
  return {};
}

std::string ratio_text(Rational ratio, std::uint32_t scale) {
  const auto [numerator, denominator] =
      WideRatio{std::uint64_t{ratio.numerator} * scale, ratio.denominator}.reduced();
  if (denominator == 1) return std::to_string(numerator);
  for (const NtscRate& rate : kNtscRates) {
    if (denominator == 1001 && numerator == rate.per_1001_seconds) return std::string(rate.name);
  }
  return fmt::format("{}/{}", numerator, denominator);
}

Result<void> read_ratio(std::string_view text, Rational& ratio, std::uint32_t scale) {
  if (const auto wide = parse_wide_ratio(text); wide && wide->denominator != 0) {
    const auto [numerator, denominator] =
        WideRatio{wide->numerator, wide->denominator * scale}.reduced();
    if (numerator <= kLargestTerm && denominator <= kLargestTerm) {
      ratio = {static_cast<std::uint32_t>(numerator), static_cast<std::uint32_t>(denominator)};
      return {};
    }
  }
  return fail(Errc::invalid_argument, "{} is not a rate or ratio, such as 50, 59.94 or 25/2",
              excerpt(text));
}

}  // namespace framewire::detail
