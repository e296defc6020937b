#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace framewire::cdi_test {

struct FileClose {
  void operator()(std::FILE* file) const noexcept { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileClose>;

inline File open_file(const std::string& path, const char* mode) {
  return File(std::fopen(path.c_str(), mode));
}

}  // namespace framewire::cdi_test
