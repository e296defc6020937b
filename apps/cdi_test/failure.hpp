#pragma once

#include <cerrno>
#include <string>
#include <string_view>
#include <system_error>

#include "base/errors.hpp"

namespace framewire::cdi_test {

using detail::fail;

template <typename... Args>
Error wrong_call(fmt::format_string<Args...> format, Args&&... args) {
  return fail(Errc::invalid_argument, format, std::forward<Args>(args)...);
}

/// What errno says about the file that `flag` names.
inline Error file_error(std::string_view flag, std::string_view verb, const std::string& path) {
  const int number = errno;
  return fail(Errc::io, "{}: cannot {} '{}': {}", flag, verb, path,
              std::generic_category().message(number));
}

}  // namespace framewire::cdi_test
