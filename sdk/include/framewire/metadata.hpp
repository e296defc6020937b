#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

namespace framewire {

inline constexpr std::size_t kMaxMetadataBytes = 256;

/// The application's own few bytes that travel with a payload, held without allocating.
class Metadata {
 public:
  /// Returns false, changing nothing, for more than kMaxMetadataBytes.
  bool assign(std::span<const std::byte> bytes) noexcept {
    if (bytes.size() > storage_.size()) return false;
    std::copy(bytes.begin(), bytes.end(), storage_.begin());
    size_ = static_cast<std::uint16_t>(bytes.size());
    return true;
  }

  [[nodiscard]] std::span<const std::byte> bytes() const noexcept {
    return {storage_.data(), size_};
  }

 private:
  std::array<std::byte, kMaxMetadataBytes> storage_{};
  std::uint16_t size_ = 0;
};

}  // namespace framewire
