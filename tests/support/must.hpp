#pragma once

#include <stdexcept>
#include <string>

#include "framewire/result.hpp"

namespace framewire::test {

/// The value of a result. An error ends the test or benchmark, with its message.
template <typename T>
T must(Result<T> result) {
  if (!result) throw std::runtime_error(std::string(result.error().message()));
  return *std::move(result);
}

inline void must(const Result<void>& result) {
  if (!result) throw std::runtime_error(std::string(result.error().message()));
}

}  // namespace framewire::test
