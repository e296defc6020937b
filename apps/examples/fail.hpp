#pragma once

#include <cstdio>
#include <framewire/result.hpp>
#include <string>

/// Prints an error, and returns the exit status for it.
inline int fail(const framewire::Error& error) {
  std::fprintf(stderr, "%s\n", std::string(error.message()).c_str());
  return 1;
}
