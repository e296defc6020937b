#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "framewire/export.hpp"
#include "framewire/payload.hpp"
#include "framewire/result.hpp"
#include "framewire/video_format.hpp"

// Between planar pictures and ST 2110-20 pixel groups, v210 and UYVY. A call that succeeds
// allocates nothing, and any number may run at once on different lines.
namespace framewire {

/// A view of a planar picture, like an AVFrame's `data` and `linesize`. Its rows are in picture
/// order, with fields woven; a stride may be negative.
template <typename Byte>
struct BasicPlanes {
  PixelFormat pixel_format{};
  std::array<Byte*, kMaxPlanes> data{};
  std::array<std::ptrdiff_t, kMaxPlanes> stride_bytes{};
};

using Planes = BasicPlanes<std::byte>;
using ConstPlanes = BasicPlanes<const std::byte>;

/// The planes of a frame that lies in one piece, at least format.frame_bytes() long.
template <typename Byte>
BasicPlanes<Byte> planes_of(const VideoFormat& format, Byte* frame) noexcept {
  BasicPlanes<Byte> planes{.pixel_format = format.pixel_format};
  const FrameLayout layout = format.layout();
  for (std::size_t index = 0; index < layout.plane_count; ++index) {
    planes.data[index] = frame + layout.planes[index].offset_bytes;
    planes.stride_bytes[index] = static_cast<std::ptrdiff_t>(layout.planes[index].stride_bytes);
  }
  return planes;
}

/// Lines `first` up to `end` or the height, counted as SlicedFrame::release() counts them: in the
/// packed frame's order, which for interlaced pixel groups is field after field.
struct Lines {
  std::uint32_t first = 0;
  std::uint32_t end = kMaxFrameSide;
};

/// The planar layout that `packed` is packed from and unpacked to, if it is a packed one.
FRAMEWIRE_API std::optional<PixelFormat> planar_form(PixelFormat packed) noexcept;

/// The pixel groups that hold `planar` without loss, if there are any.
FRAMEWIRE_API std::optional<PixelFormat> pixel_group_form(PixelFormat planar) noexcept;

/// Packs lines of `source`, a picture of the format's size in its planar_form(), into their place
/// in `frame`. Samples are limited to what the format holds, which for v210 is 4 to 1019.
FRAMEWIRE_API Result<void> pack_pixels(const ConstPlanes& source, const VideoFormat& format,
                                       std::span<std::byte> frame, Lines lines = {});

/// Unpacks lines of `frame`, whose segments may be cut anywhere. It reads no other line.
FRAMEWIRE_API Result<void> unpack_pixels(std::span<const Segment> frame, const VideoFormat& format,
                                         const Planes& target, Lines lines = {});

inline Result<void> unpack_pixels(Segment frame, const VideoFormat& format, const Planes& target,
                                  Lines lines = {}) {
  return unpack_pixels(std::span(&frame, 1), format, target, lines);
}

/// The instructions that packing uses on this processor: "AVX2", "SSE4", "NEON" or "scalar".
FRAMEWIRE_API std::string_view packing_instructions() noexcept;

}  // namespace framewire
