#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <span>

#include "framewire/video_format.hpp"

namespace framewire::detail {

/// A frame of `pgroup_422_10` on which rectangles of flat colour are drawn. Columns count pixel
/// groups, which are two pixels wide.
class Canvas {
 public:
  /// One pixel group.
  using Ink = std::array<std::byte, 5>;

  static constexpr Ink ink(std::uint64_t y, std::uint64_t cb, std::uint64_t cr) noexcept {
    const std::uint64_t bits = cb << 30U | y << 20U | cr << 10U | y;
    Ink group{};
    for (std::size_t at = 0; at < group.size(); ++at) {
      group[at] = static_cast<std::byte>(bits >> (32 - 8 * at));
    }
    return group;
  }

  struct Extent {
    std::uint32_t first = 0;
    std::uint32_t end = 0;
  };

  Canvas(const VideoFormat& format, std::span<std::byte> frame) noexcept
      : frame_(frame), plane_(format.layout().planes[0]), scan_(format.scan) {}

  [[nodiscard]] std::uint32_t columns() const noexcept {
    return static_cast<std::uint32_t>(plane_.row_bytes / sizeof(Ink));
  }
  [[nodiscard]] std::uint32_t rows() const noexcept { return plane_.rows; }

  void draw(std::uint32_t row, Extent columns, const Ink& ink) const noexcept {
    std::byte* start = at(row, 0);
    for (std::uint32_t column = columns.first; column < columns.end; ++column) {
      std::memcpy(start + column * sizeof ink, ink.data(), sizeof ink);
    }
  }

  /// Copies part of the first of these rows to the others.
  void repeat(Extent rows, Extent columns) const noexcept {
    for (std::uint32_t row = rows.first + 1; row < rows.end; ++row) {
      std::memcpy(at(row, columns.first), at(rows.first, columns.first),
                  (columns.end - columns.first) * sizeof(Ink));
    }
  }

 private:
  // Interlaced pixel groups hold one field after the other.
  [[nodiscard]] std::byte* at(std::uint32_t row, std::uint32_t column) const noexcept {
    if (scan_ == Scan::bottom_field_first) {
      row = row / 2 + (1 - row % 2) * (rows() / 2);
    } else if (scan_ != Scan::progressive) {
      row = row / 2 + (row % 2) * ((rows() + 1) / 2);
    }
    return frame_.data() + row * plane_.stride_bytes + column * sizeof(Ink);
  }

  std::span<std::byte> frame_;
  PlaneLayout plane_;
  Scan scan_;
};

}  // namespace framewire::detail
