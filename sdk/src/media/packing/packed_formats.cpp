#include "media/packing/packed_formats.hpp"

#include <algorithm>

#include "framewire/packing.hpp"

namespace framewire::detail::packing {
namespace {

constexpr PlaneOrder kYCbCr{0, 1, 2};
constexpr PlaneOrder kCbYCr{1, 0, 2};
constexpr PlaneOrder kRgb{2, 0, 1};  // FFmpeg's planes are G, B, R.

/// The pixel groups come first, so a search by planar format finds them.
constexpr auto kPackedFormats = [] {
  using enum PixelFormat;
  return std::to_array<PackedFormat>({
      {pgroup_422_8, yuv422p, {Weave::cosited, 8}, kYCbCr},
      {pgroup_422_10, yuv422p10, {Weave::cosited, 10}, kYCbCr},
      {pgroup_422_12, yuv422p12, {Weave::cosited, 12}, kYCbCr},
      {pgroup_444_8, yuv444p, {Weave::triple, 8}, kCbYCr},
      {pgroup_444_10, yuv444p10, {Weave::triple, 10}, kCbYCr},
      {pgroup_444_12, yuv444p12, {Weave::triple, 12}, kCbYCr},
      {pgroup_rgb_8, gbrp, {Weave::triple, 8}, kRgb},
      {pgroup_rgb_10, gbrp10, {Weave::triple, 10}, kRgb},
      {pgroup_rgb_12, gbrp12, {Weave::triple, 12}, kRgb},
      {pgroup_422_8_alpha, yuva422p, {Weave::cosited, 8}, kYCbCr},
      {pgroup_422_10_alpha, yuva422p10, {Weave::cosited, 10}, kYCbCr},
      {pgroup_422_12_alpha, yuva422p12, {Weave::cosited, 12}, kYCbCr},
      {pgroup_444_8_alpha, yuva444p, {Weave::triple, 8}, kCbYCr},
      {pgroup_444_10_alpha, yuva444p10, {Weave::triple, 10}, kCbYCr},
      {pgroup_444_12_alpha, yuva444p12, {Weave::triple, 12}, kCbYCr},
      {pgroup_rgb_8_alpha, gbrap, {Weave::triple, 8}, kRgb},
      {pgroup_rgb_10_alpha, gbrap10, {Weave::triple, 10}, kRgb},
      {pgroup_rgb_12_alpha, gbrap12, {Weave::triple, 12}, kRgb},
      {v210, yuv422p10, {Weave::v210, 10}, kYCbCr},
      {uyvy422, yuv422p, {Weave::cosited, 8}, kYCbCr},
  });
}();

const PackedFormat* find_by(PixelFormat PackedFormat::* side, PixelFormat format) {
  const auto* found = std::ranges::find(kPackedFormats, format, side);
  return found == kPackedFormats.end() ? nullptr : found;
}

}  // namespace

const PackedFormat* find_packed(PixelFormat packed) noexcept {
  return find_by(&PackedFormat::packed, packed);
}

}  // namespace framewire::detail::packing

namespace framewire {

std::optional<PixelFormat> planar_form(PixelFormat packed) noexcept {
  const auto* found = detail::packing::find_packed(packed);
  return found != nullptr ? std::optional(found->planar) : std::nullopt;
}

std::optional<PixelFormat> pixel_group_form(PixelFormat planar) noexcept {
  const auto* found = detail::packing::find_by(&detail::packing::PackedFormat::planar, planar);
  return found != nullptr ? std::optional(found->packed) : std::nullopt;
}

}  // namespace framewire
