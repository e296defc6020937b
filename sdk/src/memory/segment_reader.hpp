#pragma once

#include <algorithm>
#include <cstdint>
#include <span>

#include "framewire/payload.hpp"

namespace framewire::detail {

/// Walks a scatter-gather list. A copy remembers a position.
class SegmentReader {
 public:
  SegmentReader() = default;
  explicit SegmentReader(std::span<const Segment> segments, std::uint64_t offset = 0)
      : rest_(segments) {
    while (offset > 0) offset -= next(offset).size();
  }

  /// The next contiguous bytes, up to `most`. There must be some.
  Segment next(std::uint64_t most) noexcept {
    const Segment rest = rest_.front().subspan(used_);
    if (most < rest.size()) {
      used_ += most;
      return rest.first(most);
    }
    rest_ = rest_.subspan(1);
    used_ = 0;
    return rest;
  }

  /// Fills `target` from the list, which must hold that much.
  void copy_to(std::span<std::byte> target) noexcept {
    while (!target.empty()) {
      const Segment part = next(target.size());
      std::copy(part.begin(), part.end(), target.begin());
      target = target.subspan(part.size());
    }
  }

 private:
  std::span<const Segment> rest_;
  std::size_t used_ = 0;  // Of the first segment.
};

}  // namespace framewire::detail
