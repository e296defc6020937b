#include <algorithm>

#include "framewire/video_format.hpp"
#include "media/line_ranges.hpp"
#include "media/pixel_traits.hpp"

namespace framewire {
namespace {

constexpr std::uint64_t groups_covering(std::uint64_t count, std::uint64_t per_group) {
  return (count + per_group - 1) / per_group;
}

}  // namespace

FrameLayout VideoFormat::layout() const noexcept {
  FrameLayout result;
  const detail::PixelTraits* traits = detail::find_traits(pixel_format);
  if (traits == nullptr || width > kMaxFrameSide || height > kMaxFrameSide) return result;
  for (const detail::PlaneShape& shape : traits->planes) {
    if (shape.bytes == 0) break;
    const std::size_t index = result.plane_count++;
    PlaneLayout& plane = result.planes[index];
    plane.offset_bytes = result.frame_bytes;
    plane.row_bytes = groups_covering(width, shape.pixels) * shape.bytes;
    plane.stride_bytes = stride_bytes[index] != 0 ? stride_bytes[index] : plane.row_bytes;
    plane.rows = static_cast<std::uint32_t>(groups_covering(height, shape.lines_per_row));
    result.frame_bytes += plane.stride_bytes * plane.rows;
  }
  return result;
}

detail::LineRanges detail::line_ranges(const VideoFormat& format, std::uint32_t first_line,
                                       std::uint32_t end_line) noexcept {
  LineRanges result;
  const FrameLayout layout = format.layout();
  for (std::size_t index = 0; index < layout.plane_count; ++index) {
    const PlaneLayout& plane = layout.planes[index];
    const std::uint32_t lines_per_row =
        find_traits(format.pixel_format)->planes[index].lines_per_row;
    const auto rows_complete_at = [&](std::uint32_t line) {
      return line >= format.height ? plane.rows : line / lines_per_row;
    };
    const std::uint32_t first_row = rows_complete_at(first_line);
    const std::uint32_t end_row = rows_complete_at(end_line);
    if (first_row >= end_row) continue;
    result.ranges[result.count++] = {.offset = plane.offset_bytes + first_row * plane.stride_bytes,
                                     .bytes = (end_row - first_row) * plane.stride_bytes};
  }
  return result;
}

}  // namespace framewire
