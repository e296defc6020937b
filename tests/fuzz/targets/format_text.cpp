#include "framewire/format.hpp"
#include "fuzz/targets.hpp"

namespace framewire::fuzz {
namespace {

void check_layout(const FrameLayout& layout) {
  std::uint64_t end = 0;
  for (const PlaneLayout& plane : std::span(layout.planes).first(layout.plane_count)) {
    FUZZ_REQUIRE(plane.offset_bytes == end && plane.row_bytes <= plane.stride_bytes);
    end += plane.stride_bytes * plane.rows;
  }
  FUZZ_REQUIRE(end == layout.frame_bytes && end > 0);
}

}  // namespace

void format_text(Bytes bytes) {
  const auto format = parse_format(as_text(bytes));
  if (!format) return FUZZ_REQUIRE(is_one_line(format.error().message()));
  FUZZ_REQUIRE(validate(*format));
  FUZZ_REQUIRE(check_payload_size(*format, max_payload_bytes(*format)));
  if (const auto* video = std::get_if<VideoFormat>(&*format)) check_layout(video->layout());

  const std::string text = to_string(*format);
  const auto again = parse_format(text);
  FUZZ_REQUIRE(is_one_line(text) && again && *again == *format);
}

}  // namespace framewire::fuzz
