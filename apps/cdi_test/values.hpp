#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "framewire/result.hpp"
#include "framewire/time.hpp"

namespace framewire::cdi_test {

/// The words that follow one flag, taken in order. A wrong one reads as the least value allowed,
/// and finish() reports the first, so that a flag's code need not check each.
class Values {
 public:
  Values(std::string_view flag, std::span<const std::string> words) : flag_(flag), words_(words) {}

  [[nodiscard]] std::string_view flag() const { return flag_; }
  [[nodiscard]] bool empty() const { return words_.empty(); }
  [[nodiscard]] std::string_view peek() const { return empty() ? std::string_view() : words_[0]; }

  /// Takes the next word if it is `keyword`, in any letter case.
  bool take_if(std::string_view keyword);

  // `what` completes "needs ..." in an error.
  std::string text(std::string_view what);
  std::uint64_t number(std::string_view what, std::uint64_t least, std::uint64_t most);
  std::uint64_t hex();
  Rational rate();
  std::string ip_address();
  bool boolean(std::string_view what);
  /// The word's place among `keywords`, in any letter case.
  std::size_t choice(std::string_view what, std::span<const std::string_view> keywords);

  void refuse(std::string_view problem);
  /// Takes over what was wrong with the parts of one word.
  void adopt(const Values& parts) {
    if (!error_) error_ = parts.error_;
  }

  /// Also refuses words that were not taken.
  Result<void> finish();

 private:
  /// Takes the next word, and refuses it unless it `is_good`.
  std::string take(bool is_good, std::string_view what);

  std::string_view flag_;
  std::span<const std::string> words_;
  std::optional<Error> error_;
};

/// "A, B or C".
std::string either_of(std::span<const std::string_view> keywords);

}  // namespace framewire::cdi_test
