#include <array>

#include "base/errors.hpp"
#include "cdi_profile/media.hpp"

namespace framewire::detail::cdi_profile {
namespace {

constexpr std::uint32_t kMostSide = 65535;

constexpr std::array<Spelling<Sampling>, 3> kSamplingNames{{
    {Sampling::ycbcr_422, "YCbCr422", "YCbCr-4:2:2"},
    {Sampling::ycbcr_444, "YCbCr444", "YCbCr-4:4:4"},
    {Sampling::rgb, "RGB"},
}};

constexpr std::array<Spelling<std::uint32_t>, 3> kDepthNames{{{8, "8"}, {10, "10"}, {12, "12"}}};

constexpr std::array<Spelling<ColorItems::Colorimetry>, 7> kColorimetryNames{{
    {ColorItems::Colorimetry::bt601, "BT601"},
    {ColorItems::Colorimetry::bt709, "BT709"},
    {ColorItems::Colorimetry::bt2020, "BT2020"},
    {ColorItems::Colorimetry::bt2100, "BT2100"},
    {ColorItems::Colorimetry::xyz, "XYZ"},
    {ColorItems::Colorimetry::aces, "ST2065-1"},
    {ColorItems::Colorimetry::aces, "ST2065-3"},
}};

constexpr std::array<Spelling<Transfer>, 9> kTransferNames{{
    {Transfer::bt709, "SDR"},
    {Transfer::pq, "PQ"},
    {Transfer::hlg, "HLG"},
    {Transfer::linear, "Linear", "LINEAR"},
    {Transfer::linear, "BT2100LINPQ"},
    {Transfer::linear, "BT2100LINHLG"},
    {Transfer::linear, "ST2065-1"},
    {Transfer::st428, "ST428-1"},
    {Transfer::unspecified, "Density", "DENSITY"},
}};

constexpr std::array<Spelling<Range>, 3> kRangeNames{{
    {Range::narrow, "Narrow", "NARROW"},
    {Range::full_protect, "FullProtect", "FULLPROTECT"},
    {Range::full, "Full", "FULL"},
}};

constexpr std::array<Spelling<bool>, 2> kAlphaNames{{{true, "enabled"}, {false, "disabled"}}};

Result<void> check_layout(const VideoFormat& format) {
  const VideoFormat offered = nearest(format);
  if (offered.pixel_format != format.pixel_format) {
    return fail(Errc::unsupported,
                "AWS CDI carries video only in ST 2110-20 pixel groups: convert {} to {}",
                to_string(format.pixel_format), to_string(offered.pixel_format));
  }
  if (offered.frame_bytes() != format.frame_bytes()) {
    return fail(Errc::unsupported, "AWS CDI has no padding between rows: leave the strides at 0");
  }
  if (format.scan == Scan::bottom_field_first) {
    return fail(Errc::unsupported,
                "AWS CDI carries interlaced video only with its top field first: move the "
                "picture up by one line");
  }
  if (offered.color != format.color) {
    return fail(Errc::unsupported,
                "AWS CDI has no name for H.273 primaries {} with matrix {}: convert to BT.601, "
                "BT.709, BT.2020 or XYZ",
                static_cast<int>(format.color.primaries), static_cast<int>(format.color.matrix));
  }
  if (format.width > kMostSide || format.height > kMostSide) {
    return fail(Errc::unsupported, "AWS CDI's frames are at most {0}x{0}, not {1}x{2}", kMostSide,
                format.width, format.height);
  }
  return {};
}

Result<void> read_pixels(const ItemReader& items, VideoFormat& format) {
  const auto sampling = items.choice("sampling", kSamplingNames);
  const auto depth = items.choice("depth", kDepthNames);
  const auto alpha = items.choice("alpha_included", kAlphaNames, false);
  const auto colorimetry = items.choice("colorimetry", kColorimetryNames);
  const auto transfer = items.choice("TCS", kTransferNames, Transfer::bt709);
  const auto range = items.choice("RANGE", kRangeNames, Range::narrow);
  FRAMEWIRE_TRY(sampling);
  FRAMEWIRE_TRY(depth);
  FRAMEWIRE_TRY(alpha);
  FRAMEWIRE_TRY(colorimetry);
  FRAMEWIRE_TRY(transfer);
  FRAMEWIRE_TRY(range);
  format.pixel_format = pixels_of({*sampling, *depth, *alpha});
  format.color = color_of({*colorimetry, *transfer, *range}, *sampling, format.height);
  return {};
}

Result<void> read_ratio_item(const ItemReader& items, std::string_view name,
                             std::string_view separator, Rational& ratio) {
  std::array<std::uint32_t, 2> terms{0, 1};
  FRAMEWIRE_TRY(items.numbers(name, separator, terms));
  // An application that leaves a ratio unset has the SDK write 0:0.
  ratio = terms[1] == 0 ? Rational{} : Rational{terms[0], terms[1]};
  return {};
}

Result<void> crop_to_partial_frame(const ItemReader& items, VideoFormat& format) {
  std::array<std::uint32_t, 4> rectangle{};
  FRAMEWIRE_TRY(items.numbers("partial_frame", "x++", rectangle));
  const auto [width, field_lines, left, top] = rectangle;
  if (width > kMostSide || field_lines > kMostSide) return items.wrong("partial_frame");
  if (width != 0) format.width = width;
  if (field_lines != 0) format.height = field_lines * (format.scan == Scan::progressive ? 1 : 2);
  return {};
}

}  // namespace

VideoFormat nearest(VideoFormat format) {
  format.pixel_format = pixels_of(nearest_group(format.pixel_format));
  format.stride_bytes = {};
  if (format.scan == Scan::bottom_field_first) format.scan = Scan::top_field_first;
  if (!items_of(format.color, format.height)) {
    const bool is_rgb = nearest_group(format.pixel_format).sampling == Sampling::rgb;
    format.color.primaries = Primaries::bt2020;
    format.color.matrix = is_rgb ? Matrix::rgb : Matrix::bt2020;
  }
  return format;
}

Result<void> write_items(const VideoFormat& format, ItemWriter& items) {
  FRAMEWIRE_TRY(check_layout(format));
  const PixelGroup group = nearest_group(format.pixel_format);
  const ColorItems color = *items_of(format.color, format.height);
  const auto [frames, seconds] = format.rate;
  const auto [par_width, par_height] = format.pixel_aspect;

  items.add("sampling", kSamplingNames, group.sampling);
  items.add("depth", kDepthNames, group.depth_bits);
  items.add("width", std::to_string(format.width));
  items.add("height", std::to_string(format.height));
  items.add("exactframerate",
            seconds == 1 ? std::to_string(frames) : fmt::format("{}/{}", frames, seconds));
  items.add("colorimetry", kColorimetryNames, color.colorimetry);
  if (format.scan != Scan::progressive) items.add("interlace");
  if (format.scan == Scan::segmented) items.add("segmented");
  if (color.transfer != Transfer::bt709) items.add("TCS", kTransferNames, color.transfer);
  if (color.range != Range::narrow) items.add("RANGE", kRangeNames, color.range);
  if (par_width != 0 && par_width != par_height) {
    items.add("PAR", fmt::format("{}:{}", par_width, par_height));
  }
  if (group.alpha) items.add("alpha_included", kAlphaNames, true);
  return {};
}

Result<VideoFormat> read_video(const ItemReader& items) {
  VideoFormat format;
  FRAMEWIRE_TRY(items.numbers("width", "", {&format.width, 1}));
  FRAMEWIRE_TRY(items.numbers("height", "", {&format.height, 1}));
  FRAMEWIRE_TRY(read_ratio_item(items, "exactframerate", "/", format.rate));
  FRAMEWIRE_TRY(read_pixels(items, format));
  if (items.find("interlace")) {
    format.scan = items.find("segmented") ? Scan::segmented : Scan::top_field_first;
  }
  if (items.find("PAR")) FRAMEWIRE_TRY(read_ratio_item(items, "PAR", ":", format.pixel_aspect));
  if (items.find("partial_frame")) FRAMEWIRE_TRY(crop_to_partial_frame(items, format));
  return format;
}

}  // namespace framewire::detail::cdi_profile
