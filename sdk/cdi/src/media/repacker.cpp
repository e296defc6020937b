#include "media/repacker.hpp"

#include <algorithm>
#include <cstring>
#include <optional>

#include "base/errors.hpp"
#include "framewire/audio.hpp"

namespace framewire::detail::cdi_api {
namespace {

/// CDI has no 4:2:0. The 4:2:2 of the same depth holds it, with each row of chroma twice.
std::optional<PixelFormat> with_doubled_chroma(PixelFormat pixels) {
  switch (pixels) {
    case PixelFormat::yuv420p: return PixelFormat::yuv422p;
    case PixelFormat::yuv420p10: return PixelFormat::yuv422p10;
    case PixelFormat::yuv420p12: return PixelFormat::yuv422p12;
    case PixelFormat::yuva420p: return PixelFormat::yuva422p;
    case PixelFormat::yuva420p10: return PixelFormat::yuva422p10;
    default: return std::nullopt;
  }
}

/// The row of 4:2:0 chroma that goes with a row of the picture. Each field has rows of its own.
std::uint32_t chroma_row_of(std::uint32_t row, std::uint32_t chroma_rows, Scan scan) {
  if (scan == Scan::progressive || scan == Scan::segmented) return row / 2;
  const std::uint32_t own = row / 4 * 2 + row % 2;
  return own < chroma_rows ? own : std::max(own, 2U) - 2;
}

}  // namespace

Format repacked_format(Format format) {
  if (auto* audio = std::get_if<AudioFormat>(&format)) {
    audio->sample_format = SampleFormat::s24be;
    audio->planar = false;
  } else if (auto* video = std::get_if<VideoFormat>(&format)) {
    const PixelFormat planar = planar_form(video->pixel_format).value_or(video->pixel_format);
    if (const auto groups = pixel_group_form(with_doubled_chroma(planar).value_or(planar))) {
      video->pixel_format = *groups;
      video->stride_bytes = {};
    }
  }
  return format;
}

std::uint64_t Repacker::repacked_bytes(std::uint64_t source_bytes) const {
  const auto* const audio = std::get_if<AudioFormat>(&from_);
  if (audio == nullptr) return max_payload_bytes(to_);
  return source_bytes / audio->sample_frame_bytes() *
         std::get<AudioFormat>(to_).sample_frame_bytes();
}

Result<void> Repacker::repack(Segment source, std::span<std::byte> target) {
  FRAMEWIRE_TRY(check_payload_size(from_, source.size()));
  if (const auto* audio = std::get_if<AudioFormat>(&from_)) {
    FRAMEWIRE_TRY(convert_audio(source, *audio, target, std::get<AudioFormat>(to_)));
    return {};
  }
  const auto planes = planes_to_pack(source);
  FRAMEWIRE_TRY(planes);
  return pack_pixels(*planes, std::get<VideoFormat>(to_), target);
}

Result<ConstPlanes> Repacker::planes_to_pack(Segment source) {
  const auto& video = std::get<VideoFormat>(from_);
  ConstPlanes planes = planes_of(video, source.data());
  const bool is_packed = planar_form(video.pixel_format).has_value();
  if (!is_packed && !with_doubled_chroma(video.pixel_format)) return planes;

  const Planes scratch = scratch_planes();
  const auto use_scratch = [&](std::size_t plane) {
    planes.data[plane] = scratch.data[plane];
    planes.stride_bytes[plane] = scratch.stride_bytes[plane];
  };
  planes.pixel_format = scratch.pixel_format;
  if (is_packed) {
    FRAMEWIRE_TRY(unpack_pixels(source, video, scratch));
    for (std::size_t plane = 0; plane < kMaxPlanes; ++plane) use_scratch(plane);
    return planes;
  }
  for (const std::size_t plane : {1U, 2U}) {
    const PlaneLayout chroma = video.layout().planes[plane];
    for (std::uint32_t row = 0; row < video.height; ++row) {
      std::memcpy(
          scratch.data[plane] + row * scratch.stride_bytes[plane],
          planes.data[plane] + chroma_row_of(row, chroma.rows, video.scan) * chroma.stride_bytes,
          chroma.row_bytes);
    }
    use_scratch(plane);
  }
  return planes;
}

Planes Repacker::scratch_planes() {
  VideoFormat planar = std::get<VideoFormat>(to_);
  planar.pixel_format = planar_form(planar.pixel_format).value();
  scratch_.resize(planar.frame_bytes());
  return planes_of(planar, scratch_.data());
}

}  // namespace framewire::detail::cdi_api
