#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

#include "framewire/video_format.hpp"

namespace framewire::detail {

struct ByteRange {
  std::uint64_t offset = 0;
  std::uint64_t bytes = 0;

  friend bool operator==(const ByteRange&, const ByteRange&) = default;
};

struct LineRanges {
  std::array<ByteRange, kMaxPlanes> ranges{};
  std::size_t count = 0;

  [[nodiscard]] const ByteRange* begin() const noexcept { return ranges.data(); }
  [[nodiscard]] const ByteRange* end() const noexcept { return ranges.data() + count; }
};

/// The payload bytes of lines [first_line, end_line) in each plane, padding included. Lines count
/// in the payload's order, and those past the height are ignored. A subsampled row comes with the
/// last line that it covers, so consecutive calls tile the frame. Empty ranges are left out.
LineRanges line_ranges(const VideoFormat& format, std::uint32_t first_line,
                       std::uint32_t end_line) noexcept;

}  // namespace framewire::detail
