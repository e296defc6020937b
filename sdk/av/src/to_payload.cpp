#include <cstddef>
#include <utility>
#include <vector>

#include "base/errors.hpp"
#include "framewire/av.hpp"

namespace framewire::av {

namespace {

using detail::fail;

Segment segment_at(const std::uint8_t* start, std::uint64_t bytes) {
  return {reinterpret_cast<const std::byte*>(start), bytes};
}

std::vector<Segment> segments_of(const AVFrame& frame, const VideoFormat& format) {
  const FrameLayout layout = format.layout();
  std::vector<Segment> segments;
  for (std::size_t index = 0; index < layout.plane_count; ++index) {
    const PlaneLayout& plane = layout.planes[index];
    const std::ptrdiff_t stride = frame.linesize[index];  // Negative for a flipped picture.
    if (std::cmp_equal(stride, plane.row_bytes)) {
      segments.push_back(segment_at(frame.data[index], plane.row_bytes * plane.rows));
      continue;
    }
    for (std::ptrdiff_t row = 0; row < plane.rows; ++row) {
      segments.push_back(segment_at(frame.data[index] + row * stride, plane.row_bytes));
    }
  }
  return segments;
}

std::vector<Segment> segments_of(const AVFrame& frame, const AudioFormat& format) {
  const std::uint32_t planes = format.planar ? format.channels : 1;
  const std::uint64_t plane_bytes =
      static_cast<std::uint64_t>(frame.nb_samples) * format.sample_frame_bytes() / planes;
  std::vector<Segment> segments(planes);
  for (std::uint32_t plane = 0; plane < planes; ++plane) {
    segments[plane] = segment_at(frame.extended_data[plane], plane_bytes);
  }
  return segments;
}

/// Whether a receiver that expects `stream` would read a payload of `frame` correctly.
bool same_layout(const Format& frame, const Format& stream) {
  if (frame.index() != stream.index()) return false;
  if (const auto* ours = std::get_if<VideoFormat>(&frame)) {
    const auto& theirs = std::get<VideoFormat>(stream);
    return ours->width == theirs.width && ours->height == theirs.height &&
           ours->pixel_format == theirs.pixel_format && ours->frame_bytes() == theirs.frame_bytes();
  }
  const auto& ours = std::get<AudioFormat>(frame);
  const auto& theirs = std::get<AudioFormat>(stream);
  return ours.sample_rate == theirs.sample_rate && ours.channels == theirs.channels &&
         ours.sample_format == theirs.sample_format &&
         (ours.planar == theirs.planar || ours.channels == 1);
}

Result<Payload> wrap(const AVFrame& frame, const Format& format) {
  if (frame.data[0] == nullptr) return fail(Errc::invalid_argument, "the frame has no data");
  const std::shared_ptr<AVFrame> held = FramePtr(av_frame_clone(&frame));
  if (!held) return fail(Errc::unavailable, "out of memory for a frame's reference");
  const auto* video = std::get_if<VideoFormat>(&format);
  return Payload::wrap(video != nullptr ? segments_of(*held, *video)
                                        : segments_of(*held, std::get<AudioFormat>(format)),
                       held);
}

}  // namespace

Result<Payload> to_payload(const AVFrame& frame) {
  const auto format = format_of(frame);
  FRAMEWIRE_TRY(format);
  return wrap(frame, *format);
}

Result<std::uint64_t> send(Stream& stream, const AVFrame& frame, const SendOptions& options) {
  const auto format = format_of(frame);
  FRAMEWIRE_TRY(format);
  if (const Format expected = stream.format(); !same_layout(*format, expected)) {
    return fail(Errc::invalid_argument, "the frame is {}, but the stream is {}; call set_format()",
                to_string(*format), to_string(expected));
  }
  auto payload = wrap(frame, *format);
  FRAMEWIRE_TRY(payload);
  return stream.send(std::move(*payload), options);
}

}  // namespace framewire::av
