#pragma once

#include <openssl/crypto.h>

#include <array>

#include "framewire/key.hpp"

namespace framewire::detail {

/// 256 secret bits, which are wiped when they go.
struct KeyBytes {
  KeyBytes() = default;
  KeyBytes(const KeyBytes&) = default;
  KeyBytes& operator=(const KeyBytes&) = default;
  ~KeyBytes() { OPENSSL_cleanse(bytes.data(), bytes.size()); }

  std::array<unsigned char, 32> bytes{};
};

struct KeyAccess {
  static const KeyBytes& bytes(const Key& key) { return *key.bytes_; }
};

}  // namespace framewire::detail
