#pragma once

#include <cstddef>
#include <fstream>
#include <iterator>
#include <span>
#include <stdexcept>
#include <string>
#include <vector>

namespace framewire::test {

using ByteVector = std::vector<std::byte>;

inline ByteVector copy_of(std::span<const std::byte> bytes) { return {bytes.begin(), bytes.end()}; }

inline std::ifstream open_vector(const std::string& name) {
  std::ifstream file(FRAMEWIRE_CDI_VECTORS "/" + name, std::ios::binary);
  if (!file) throw std::runtime_error("cannot open the vector " + name);
  return file;
}

/// A captured message, named without its ".bin".
inline ByteVector captured(const std::string& name) {
  std::ifstream file = open_vector(name + ".bin");
  const std::string bytes(std::istreambuf_iterator<char>(file), {});
  return copy_of(std::as_bytes(std::span(bytes)));
}

}  // namespace framewire::test
