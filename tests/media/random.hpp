#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <vector>

namespace framewire::test::media {

using Bytes = std::vector<std::byte>;

inline Bytes bytes_of(std::initializer_list<int> values) {
  Bytes bytes;
  for (const int value : values) bytes.push_back(static_cast<std::byte>(value));
  return bytes;
}

/// SplitMix64: the same cases on every host and standard library.
class Random {
 public:
  explicit Random(std::uint64_t seed) : state_(seed) {}

  std::uint64_t next() {
    std::uint64_t value = state_ += 0x9e3779b97f4a7c15;
    value = (value ^ (value >> 30)) * 0xbf58476d1ce4e5b9;
    value = (value ^ (value >> 27)) * 0x94d049bb133111eb;
    return value ^ (value >> 31);
  }

  /// Both ends included.
  std::uint32_t between(std::uint64_t least, std::uint64_t most) {
    return static_cast<std::uint32_t>(least + next() % (most - least + 1));
  }

  bool one_in(std::uint32_t count) { return next() % count == 0; }

  Bytes bytes(std::size_t count) {
    Bytes result(count);
    std::byte* data = result.data();
    for (std::size_t index = 0; index < count; ++index)
      data[index] = static_cast<std::byte>(next());
    return result;
  }

 private:
  std::uint64_t state_;
};

}  // namespace framewire::test::media
