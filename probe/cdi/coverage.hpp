#pragma once

#include <algorithm>
#include <bitset>
#include <cstdint>
#include <vector>

#include "probe/cdi/data_packet.hpp"

namespace framewire::probe::cdi {

/// Which parts of one payload have arrived. The protocol only adds up sizes, by which a repeated
/// or overlapping packet would leave old bytes in a payload that passes for whole.
class Coverage {
 public:
  /// Returns false, changing nothing, for a sequence number that it has seen.
  bool add(std::uint16_t sequence, std::uint32_t offset_bytes, std::uint32_t size_bytes) {
    if (seen_[sequence]) return false;
    seen_[sequence] = true;
    extents_.push_back({offset_bytes, size_bytes, sequence});
    total_bytes_ += size_bytes;
    return true;
  }

  [[nodiscard]] std::uint64_t total_bytes() const noexcept { return total_bytes_; }

  /// Whether the parts follow each other from offset 0 with neither a hole nor an overlap.
  [[nodiscard]] bool is_seamless() {
    const auto earlier = [](Extent left, Extent right) { return left.sequence < right.sequence; };
    if (!std::is_sorted(extents_.begin(), extents_.end(), earlier)) {
      std::sort(extents_.begin(), extents_.end(), earlier);
    }
    std::uint64_t end = 0;
    for (const Extent extent : extents_) {
      if (extent.offset_bytes != end) return false;
      end += extent.size_bytes;
    }
    return true;
  }

  void clear() noexcept {
    for (const Extent extent : extents_) seen_[extent.sequence] = false;
    extents_.clear();
    total_bytes_ = 0;
  }

 private:
  struct Extent {
    std::uint32_t offset_bytes;
    std::uint32_t size_bytes;
    std::uint16_t sequence;
  };

  std::bitset<kMaxPacketsPerPayload> seen_;
  std::vector<Extent> extents_;
  std::uint64_t total_bytes_ = 0;
};

}  // namespace framewire::probe::cdi
