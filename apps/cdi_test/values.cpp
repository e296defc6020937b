#include "values.hpp"

#include <arpa/inet.h>

#include <array>
#include <charconv>

#include "base/text.hpp"
#include "failure.hpp"

namespace framewire::cdi_test {
namespace {

constexpr std::size_t kLongestQuotedBytes = 200;

std::optional<std::uint64_t> parse_digits(std::string_view word, int base) {
  if (word.starts_with("0x") || word.starts_with("0X")) {
    word.remove_prefix(2);
    base = 16;
  }
  std::uint64_t value = 0;
  const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value, base);
  if (error != std::errc() || end != word.data() + word.size()) return std::nullopt;
  return value;
}

}  // namespace

std::string Values::take(bool is_good, std::string_view what) {
  if (empty()) {
    refuse(fmt::format("needs {}", what));
    return {};
  }
  std::string word = words_.front();
  words_ = words_.subspan(1);
  if (!is_good) refuse(fmt::format("needs {}, not '{:.{}}'", what, word, kLongestQuotedBytes));
  return word;
}

bool Values::take_if(std::string_view keyword) {
  if (empty() || detail::lower_case(peek()) != detail::lower_case(keyword)) return false;
  words_ = words_.subspan(1);
  return true;
}

std::string Values::text(std::string_view what) { return take(!peek().empty(), what); }

std::uint64_t Values::number(std::string_view what, std::uint64_t least, std::uint64_t most) {
  const auto value = parse_digits(peek(), 10);
  const bool is_good = value && *value >= least && *value <= most;
  take(is_good, fmt::format("{} from {} to {}", what, least, most));
  return is_good ? *value : least;
}

std::uint64_t Values::hex() {
  const auto value = parse_digits(peek(), 16);
  take(value.has_value(), "up to 16 hexadecimal digits");
  return value.value_or(0);
}

Rational Values::rate() {
  const std::size_t slash = peek().find('/');
  const auto term = [](std::string_view word) {
    const std::uint64_t value = detail::parse_unsigned(word).value_or(0);
    return value <= INT32_MAX ? static_cast<std::uint32_t>(value) : 0;
  };
  const Rational rate{term(peek().substr(0, slash)),
                      slash == std::string_view::npos ? 1 : term(peek().substr(slash + 1))};
  take(rate.numerator != 0 && rate.denominator != 0,
       "payloads a second as N or N/D, such as 60 or 60000/1001");
  return rate;
}

std::string Values::ip_address() {
  const std::string word(peek());
  in6_addr address{};
  return take(::inet_pton(AF_INET, word.c_str(), &address) == 1 ||
                  ::inet_pton(AF_INET6, word.c_str(), &address) == 1,
              "an IP address");
}

bool Values::boolean(std::string_view what) {
  constexpr std::array<std::string_view, 4> kWords{"false", "true", "0", "1"};
  return choice(what, kWords) % 2 == 1;
}

std::size_t Values::choice(std::string_view what, std::span<const std::string_view> keywords) {
  for (std::size_t index = 0; index < keywords.size(); ++index) {
    if (take_if(keywords[index])) return index;
  }
  take(false, fmt::format("{} ({})", what, either_of(keywords)));
  return 0;
}

void Values::refuse(std::string_view problem) {
  if (!error_) error_ = wrong_call("{} {}", flag_, problem);
}

Result<void> Values::finish() {
  if (!empty()) refuse(fmt::format("has a value too many: '{:.{}}'", peek(), kLongestQuotedBytes));
  if (error_) return *error_;
  return {};
}

std::string either_of(std::span<const std::string_view> keywords) {
  std::string text;
  for (std::size_t index = 0; index < keywords.size(); ++index) {
    if (index != 0) text += index + 1 == keywords.size() ? " or " : ", ";
    text += keywords[index];
  }
  return text;
}

}  // namespace framewire::cdi_test
