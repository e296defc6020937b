#include <algorithm>
#include <initializer_list>

#include "cdi_profile/media.hpp"

namespace framewire::detail::cdi_profile {
namespace {

// The pixel groups lead PixelFormat: by alpha, then by sampling, then by depth.
constexpr std::uint32_t kDepths = 3;
constexpr std::uint32_t kSamplings = 3;
static_assert(static_cast<std::uint32_t>(PixelFormat::pgroup_422_8) == 0);
static_assert(static_cast<std::uint32_t>(PixelFormat::pgroup_444_8) == kDepths);
static_assert(static_cast<std::uint32_t>(PixelFormat::pgroup_422_8_alpha) == kDepths * kSamplings);

bool has_any(std::string_view name, std::initializer_list<std::string_view> parts) {
  return std::any_of(parts.begin(), parts.end(),
                     [name](std::string_view part) { return name.find(part) != name.npos; });
}

// FFmpeg's names are regular enough to tell all three properties.
PixelGroup group_named_like(std::string_view name) {
  PixelGroup group{
      .depth_bits = 8,
      .alpha = has_any(name, {"yuva", "ya8", "gbrap", "rgba", "bgra", "argb", "abgr"})};
  if (has_any(name, {"444", "440", "nv24"})) group.sampling = Sampling::ycbcr_444;
  if (has_any(name, {"rgb", "bgr", "gbr"})) group.sampling = Sampling::rgb;
  if (has_any(name, {"le", "be"})) group.depth_bits = 12;
  if (has_any(name, {"10le", "v210"})) group.depth_bits = 10;
  return group;
}

}  // namespace

PixelGroup nearest_group(PixelFormat pixels) {
  if (pixels > PixelFormat::pgroup_rgb_12_alpha) return group_named_like(to_string(pixels));
  const auto index = static_cast<std::uint32_t>(pixels);
  return {.sampling = static_cast<Sampling>(index / kDepths % kSamplings),
          .depth_bits = 8 + 2 * (index % kDepths),
          .alpha = index >= kDepths * kSamplings};
}

PixelFormat pixels_of(PixelGroup group) {
  return static_cast<PixelFormat>((group.alpha ? kDepths * kSamplings : 0) +
                                  static_cast<std::uint32_t>(group.sampling) * kDepths +
                                  (group.depth_bits - 8) / 2);
}

}  // namespace framewire::detail::cdi_profile
