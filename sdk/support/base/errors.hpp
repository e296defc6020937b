#pragma once

#include <fmt/core.h>

#include <string_view>
#include <utility>

#include "framewire/result.hpp"

/// Returns the error of a failed Result from the enclosing function.
#define FRAMEWIRE_TRY(expression)                                     \
  do {                                                                \
    if (auto&& tried_ = (expression); !tried_) return tried_.error(); \
  } while (false)

namespace framewire::detail {

template <typename... Args>
Error fail(Errc code, fmt::format_string<Args...> format, Args&&... args) {
  return {code, fmt::format(format, std::forward<Args>(args)...)};
}

/// "`action`: the system's words for `number`", with the code that fits that errno value.
Error system_error(std::string_view action, int number);

}  // namespace framewire::detail
