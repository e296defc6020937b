#include "framewire/pixel_format.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "media/format_words.hpp"
#include "media/pixel_traits.hpp"

namespace framewire::detail::pixel_table {
namespace {

using enum PixelFormat;
using Shapes = std::array<PlaneShape, kMaxPlanes>;

constexpr PlaneShape kAlpha8{1, 1};
constexpr PlaneShape kAlpha10{4, 5};
constexpr PlaneShape kAlpha12{2, 3};

constexpr Shapes packed(std::uint8_t pixels, std::uint8_t bytes) { return {{{pixels, bytes}}}; }

constexpr Shapes two_planes(PlaneShape first, PlaneShape second) { return {first, second}; }

/// Three planes; a sample of the last two covers `across` by `down` pixels.
constexpr Shapes planar(std::uint8_t sample_bytes, std::uint8_t across, std::uint8_t down) {
  const PlaneShape chroma{across, sample_bytes, down};
  return {PlaneShape{1, sample_bytes}, chroma, chroma};
}

constexpr Shapes with_alpha(Shapes shapes) {
  shapes[3] = shapes[0];
  return shapes;
}

constexpr auto kTraits = std::to_array<PixelTraits>({
    {pgroup_422_8, "pgroup_422_8", packed(2, 4)},
    {pgroup_422_10, "pgroup_422_10", packed(2, 5)},
    {pgroup_422_12, "pgroup_422_12", packed(2, 6)},
    {pgroup_444_8, "pgroup_444_8", packed(1, 3)},
    {pgroup_444_10, "pgroup_444_10", packed(4, 15)},
    {pgroup_444_12, "pgroup_444_12", packed(2, 9)},
    {pgroup_rgb_8, "pgroup_rgb_8", packed(1, 3)},
    {pgroup_rgb_10, "pgroup_rgb_10", packed(4, 15)},
    {pgroup_rgb_12, "pgroup_rgb_12", packed(2, 9)},
    {pgroup_422_8_alpha, "pgroup_422_8_alpha", two_planes({2, 4}, kAlpha8)},
    {pgroup_422_10_alpha, "pgroup_422_10_alpha", two_planes({2, 5}, kAlpha10)},
    {pgroup_422_12_alpha, "pgroup_422_12_alpha", two_planes({2, 6}, kAlpha12)},
    {pgroup_444_8_alpha, "pgroup_444_8_alpha", two_planes({1, 3}, kAlpha8)},
    {pgroup_444_10_alpha, "pgroup_444_10_alpha", two_planes({4, 15}, kAlpha10)},
    {pgroup_444_12_alpha, "pgroup_444_12_alpha", two_planes({2, 9}, kAlpha12)},
    {pgroup_rgb_8_alpha, "pgroup_rgb_8_alpha", two_planes({1, 3}, kAlpha8)},
    {pgroup_rgb_10_alpha, "pgroup_rgb_10_alpha", two_planes({4, 15}, kAlpha10)},
    {pgroup_rgb_12_alpha, "pgroup_rgb_12_alpha", two_planes({2, 9}, kAlpha12)},
    {v210, "v210", packed(48, 128)},
    {yuv410p, "yuv410p", planar(1, 4, 4)},
    {yuv411p, "yuv411p", planar(1, 4, 1)},
    {yuv420p, "yuv420p", planar(1, 2, 2)},
    {yuv420p10, "yuv420p10le", planar(2, 2, 2)},
    {yuv420p12, "yuv420p12le", planar(2, 2, 2)},
    {yuv420p16, "yuv420p16le", planar(2, 2, 2)},
    {yuv422p, "yuv422p", planar(1, 2, 1)},
    {yuv422p10, "yuv422p10le", planar(2, 2, 1)},
    {yuv422p12, "yuv422p12le", planar(2, 2, 1)},
    {yuv422p16, "yuv422p16le", planar(2, 2, 1)},
    {yuv440p, "yuv440p", planar(1, 1, 2)},
    {yuv444p, "yuv444p", planar(1, 1, 1)},
    {yuv444p10, "yuv444p10le", planar(2, 1, 1)},
    {yuv444p12, "yuv444p12le", planar(2, 1, 1)},
    {yuv444p16, "yuv444p16le", planar(2, 1, 1)},
    {yuva420p, "yuva420p", with_alpha(planar(1, 2, 2))},
    {yuva420p10, "yuva420p10le", with_alpha(planar(2, 2, 2))},
    {yuva420p16, "yuva420p16le", with_alpha(planar(2, 2, 2))},
    {yuva422p, "yuva422p", with_alpha(planar(1, 2, 1))},
    {yuva422p10, "yuva422p10le", with_alpha(planar(2, 2, 1))},
    {yuva422p12, "yuva422p12le", with_alpha(planar(2, 2, 1))},
    {yuva422p16, "yuva422p16le", with_alpha(planar(2, 2, 1))},
    {yuva444p, "yuva444p", with_alpha(planar(1, 1, 1))},
    {yuva444p10, "yuva444p10le", with_alpha(planar(2, 1, 1))},
    {yuva444p12, "yuva444p12le", with_alpha(planar(2, 1, 1))},
    {yuva444p16, "yuva444p16le", with_alpha(planar(2, 1, 1))},
    {gbrp, "gbrp", planar(1, 1, 1)},
    {gbrp10, "gbrp10le", planar(2, 1, 1)},
    {gbrp12, "gbrp12le", planar(2, 1, 1)},
    {gbrp16, "gbrp16le", planar(2, 1, 1)},
    {gbrpf32, "gbrpf32le", planar(4, 1, 1)},
    {gbrap, "gbrap", with_alpha(planar(1, 1, 1))},
    {gbrap10, "gbrap10le", with_alpha(planar(2, 1, 1))},
    {gbrap12, "gbrap12le", with_alpha(planar(2, 1, 1))},
    {gbrap16, "gbrap16le", with_alpha(planar(2, 1, 1))},
    {gbrapf32, "gbrapf32le", with_alpha(planar(4, 1, 1))},
    {gray, "gray", packed(1, 1)},
    {gray10, "gray10le", packed(1, 2)},
    {gray12, "gray12le", packed(1, 2)},
    {gray16, "gray16le", packed(1, 2)},
    {gray16be, "gray16be", packed(1, 2)},
    {nv12, "nv12", two_planes({1, 1}, {2, 2, 2})},
    {nv21, "nv21", two_planes({1, 1}, {2, 2, 2})},
    {nv16, "nv16", two_planes({1, 1}, {2, 2})},
    {nv24, "nv24", two_planes({1, 1}, {1, 2})},
    {p010, "p010le", two_planes({1, 2}, {2, 4, 2})},
    {p016, "p016le", two_planes({1, 2}, {2, 4, 2})},
    {p210, "p210le", two_planes({1, 2}, {2, 4})},
    {p216, "p216le", two_planes({1, 2}, {2, 4})},
    {uyvy422, "uyvy422", packed(2, 4)},
    {yuyv422, "yuyv422", packed(2, 4)},
    {yvyu422, "yvyu422", packed(2, 4)},
    {ya8, "ya8", packed(1, 2)},
    {rgb24, "rgb24", packed(1, 3)},
    {bgr24, "bgr24", packed(1, 3)},
    {rgba, "rgba", packed(1, 4)},
    {bgra, "bgra", packed(1, 4)},
    {argb, "argb", packed(1, 4)},
    {abgr, "abgr", packed(1, 4)},
    {rgb0, "rgb0", packed(1, 4)},
    {bgr0, "bgr0", packed(1, 4)},
    {rgb48, "rgb48le", packed(1, 6)},
    {rgb48be, "rgb48be", packed(1, 6)},
    {rgba64, "rgba64le", packed(1, 8)},
    {rgba64be, "rgba64be", packed(1, 8)},
});

constexpr auto kFormats = [] {
  std::array<PixelFormat, kTraits.size()> formats{};
  for (std::size_t index = 0; index < formats.size(); ++index) {
    formats[index] = static_cast<PixelFormat>(index);
  }
  return formats;
}();

static_assert(std::ranges::equal(kTraits, kFormats, {}, &PixelTraits::format),
              "the table is indexed by the enumerators");

}  // namespace
}  // namespace framewire::detail::pixel_table

namespace framewire {

const detail::PixelTraits* detail::find_traits(PixelFormat format) noexcept {
  const auto index = static_cast<std::size_t>(format);
  return index < pixel_table::kTraits.size() ? &pixel_table::kTraits[index] : nullptr;
}

std::span<const PixelFormat> pixel_formats() noexcept { return detail::pixel_table::kFormats; }

std::string_view to_string(PixelFormat format) noexcept {
  const detail::PixelTraits* traits = detail::find_traits(format);
  return traits != nullptr ? traits->name : "unknown";
}

Result<PixelFormat> parse_pixel_format(std::string_view name) {
  const std::string plain = detail::lower_case(name);
  const std::string suffixed = plain + "le";
  for (const detail::PixelTraits& traits : detail::pixel_table::kTraits) {
    if (traits.name == plain || traits.name == suffixed) return traits.format;
  }
  return detail::fail(Errc::invalid_argument,
                      "{} is not a known pixel format, such as pgroup_422_10, v210 or yuv420p",
                      detail::excerpt(name));
}

}  // namespace framewire
