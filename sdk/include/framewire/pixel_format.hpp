#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "framewire/export.hpp"
#include "framewire/result.hpp"

namespace framewire {

/// How pixels lie in memory. Apart from the pixel groups and v210, each is FFmpeg's layout of the
/// same name; samples wider than a byte are little-endian unless the name ends in `be`.
enum class PixelFormat : std::uint16_t {
  // SMPTE ST 2110-20 pixel groups. Interlaced frames hold the first field, then the second.
  pgroup_422_8,
  pgroup_422_10,
  pgroup_422_12,
  pgroup_444_8,
  pgroup_444_10,
  pgroup_444_12,
  pgroup_rgb_8,
  pgroup_rgb_10,
  pgroup_rgb_12,
  // The same, followed by a plane of alpha samples.
  pgroup_422_8_alpha,
  pgroup_422_10_alpha,
  pgroup_422_12_alpha,
  pgroup_444_8_alpha,
  pgroup_444_10_alpha,
  pgroup_444_12_alpha,
  pgroup_rgb_8_alpha,
  pgroup_rgb_10_alpha,
  pgroup_rgb_12_alpha,
  v210,
  // Planar.
  yuv410p,
  yuv411p,
  yuv420p,
  yuv420p10,
  yuv420p12,
  yuv420p16,
  yuv422p,
  yuv422p10,
  yuv422p12,
  yuv422p16,
  yuv440p,
  yuv444p,
  yuv444p10,
  yuv444p12,
  yuv444p16,
  yuva420p,
  yuva420p10,
  yuva420p16,
  yuva422p,
  yuva422p10,
  yuva422p12,
  yuva422p16,
  yuva444p,
  yuva444p10,
  yuva444p12,
  yuva444p16,
  gbrp,
  gbrp10,
  gbrp12,
  gbrp16,
  gbrpf32,
  gbrap,
  gbrap10,
  gbrap12,
  gbrap16,
  gbrapf32,
  gray,
  gray10,
  gray12,
  gray16,
  gray16be,
  // Semi-planar.
  nv12,
  nv21,
  nv16,
  nv24,
  p010,
  p016,
  p210,
  p216,
  // Packed.
  uyvy422,
  yuyv422,
  yvyu422,
  ya8,
  rgb24,
  bgr24,
  rgba,
  bgra,
  argb,
  abgr,
  rgb0,
  bgr0,
  rgb48,
  rgb48be,
  rgba64,
  rgba64be,
};

/// Every pixel format that this build knows.
FRAMEWIRE_API std::span<const PixelFormat> pixel_formats() noexcept;

/// FFmpeg's full name where it has one ("yuv422p10le"), or else the enumerator's.
FRAMEWIRE_API std::string_view to_string(PixelFormat format) noexcept;

/// Reads a name in any letter case, with or without its "le".
FRAMEWIRE_API Result<PixelFormat> parse_pixel_format(std::string_view name);

}  // namespace framewire
