#pragma once

#include <gtest/gtest.h>

#include <string_view>

#include "support/must.hpp"

namespace framewire::test {

inline testing::AssertionResult contains(std::string_view text, std::string_view part) {
  if (text.find(part) != std::string_view::npos) return testing::AssertionSuccess();
  return testing::AssertionFailure() << '"' << text << "\" lacks \"" << part << '"';
}

/// For EXPECT_TRUE: the result is an error of this kind, whose message has these words.
template <typename T>
testing::AssertionResult fails_with(const Result<T>& result, Errc code, std::string_view words) {
  if (result) return testing::AssertionFailure() << "it succeeded";
  if (result.error().code() != code) {
    return testing::AssertionFailure() << "it failed as " << to_string(result.error().code())
                                       << ": " << result.error().message();
  }
  return contains(result.error().message(), words);
}

}  // namespace framewire::test
