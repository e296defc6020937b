#include "media/video_text.hpp"

#include <algorithm>
#include <span>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "media/format_words.hpp"

namespace framewire::detail {
namespace {

struct Raster {
  std::uint32_t width;
  std::uint32_t height;
};

/// The sizes that go by their height alone.
constexpr auto kNamedRasters = std::to_array<Raster>(
    {{720, 480}, {720, 486}, {720, 576}, {1280, 720}, {1920, 1080}, {3840, 2160}, {7680, 4320}});

template <typename Code>
struct CodeName {
  Code code;
  std::string_view name;
};

constexpr auto kPrimariesNames = std::to_array<CodeName<Primaries>>({
    {Primaries::bt709, "bt709"},
    {Primaries::bt601_625, "bt601_625"},
    {Primaries::bt601_525, "bt601_525"},
    {Primaries::bt2020, "bt2020"},
    {Primaries::xyz, "xyz"},
    {Primaries::dci_p3, "dci_p3"},
    {Primaries::display_p3, "display_p3"},
});

constexpr auto kTransferNames = std::to_array<CodeName<Transfer>>({
    {Transfer::bt709, "bt709"},
    {Transfer::bt601, "bt601"},
    {Transfer::linear, "linear"},
    {Transfer::srgb, "srgb"},
    {Transfer::bt2020, "bt2020"},
    {Transfer::pq, "pq"},
    {Transfer::st428, "st428"},
    {Transfer::hlg, "hlg"},
});

constexpr auto kMatrixNames = std::to_array<CodeName<Matrix>>({
    {Matrix::rgb, "rgb"},
    {Matrix::bt709, "bt709"},
    {Matrix::bt601_625, "bt601_625"},
    {Matrix::bt601_525, "bt601_525"},
    {Matrix::bt2020, "bt2020"},
    {Matrix::ictcp, "ictcp"},
});

constexpr auto kRangeNames = std::to_array<CodeName<Range>>({
    {Range::narrow, "narrow"},
    {Range::full, "full"},
    {Range::full_protect, "full_protect"},
});

constexpr auto kSitingNames = std::to_array<CodeName<ChromaSiting>>({
    {ChromaSiting::left, "left"},
    {ChromaSiting::center, "center"},
    {ChromaSiting::top_left, "top_left"},
    {ChromaSiting::top, "top"},
    {ChromaSiting::bottom_left, "bottom_left"},
    {ChromaSiting::bottom, "bottom"},
});

/// " key=name", " key=number" for a code without a name, or nothing.
template <typename Code, typename Names>
std::string code_text(std::string_view key, Code code, const Names& names) {
  if (code == Code::unspecified) return {};
  for (const auto& entry : names) {
    if (entry.code == code) return fmt::format(" {}={}", key, entry.name);
  }
  return fmt::format(" {}={}", key, static_cast<unsigned>(code));
}

template <typename Code, typename Names>
Result<void> read_code(const FormatWord& word, Code& code, const Names& names) {
  const std::string value = lower_case(word.value);
  std::string known;
  for (const auto& entry : names) {
    if (entry.name == value) {
      code = entry.code;
      return {};
    }
    known.append(entry.name).append(", ");
  }
  const auto number = parse_unsigned(value);
  if (!number || *number > 255) return unknown_word(word, known + "or a code point");
  code = static_cast<Code>(*number);
  return {};
}

/// An interlaced format goes by its field rate.
std::uint32_t pictures_per_frame(Scan scan) {
  return scan == Scan::top_field_first || scan == Scan::bottom_field_first ? 2 : 1;
}

std::string raster_text(const VideoFormat& format) {
  const bool named = std::ranges::any_of(kNamedRasters, [&](Raster raster) {
    return raster.width == format.width && raster.height == format.height;
  });
  std::string text = named ? "" : fmt::format("{}x", format.width);
  text += std::to_string(format.height);
  const std::uint32_t pictures = pictures_per_frame(format.scan);
  text += pictures == 2 ? "i" : "p";
  if (format.scan == Scan::segmented) text += "sf";
  if (format.rate.numerator != 0) text += ratio_text(format.rate, pictures);
  return text;
}

Result<void> read_size(std::string_view text, VideoFormat& format) {
  if (const std::size_t cross = text.find('x'); cross != std::string_view::npos) {
    FRAMEWIRE_TRY(read_number(text.substr(0, cross), format.width));
    return read_number(text.substr(cross + 1), format.height);
  }
  FRAMEWIRE_TRY(read_number(text, format.height));
  const auto* named = std::ranges::find(kNamedRasters, format.height, &Raster::height);
  if (named == kNamedRasters.end()) {
    return fail(Errc::invalid_argument, "no standard width goes with {0} lines: write WIDTHx{0}",
                format.height);
  }
  format.width = named->width;
  return {};
}

Result<void> read_raster(std::string_view text, VideoFormat& format) {
  const std::size_t letter = text.find_first_not_of("0123456789x");
  if (letter == 0 || letter == std::string_view::npos ||
      (text[letter] != 'p' && text[letter] != 'i')) {
    return Error::fixed(Errc::invalid_argument,
                        "a video format starts like 1080p59.94, 1080i50 or 640x360p25");
  }
  FRAMEWIRE_TRY(read_size(text.substr(0, letter), format));
  text.remove_prefix(letter);
  if (text.starts_with("i")) format.scan = Scan::top_field_first;
  if (text.starts_with("psf")) format.scan = Scan::segmented;
  text.remove_prefix(format.scan == Scan::segmented ? 3 : 1);
  if (text.empty()) return {};
  return read_ratio(text, format.rate, pictures_per_frame(format.scan));
}

std::string strides_text(std::span<const std::uint32_t> strides) {
  while (!strides.empty() && strides.back() == 0) strides = strides.first(strides.size() - 1);
  std::string text;
  for (const std::uint32_t stride : strides) {
    text += fmt::format("{}{}", text.empty() ? " stride=" : ",", stride);
  }
  return text;
}

Result<void> read_strides(std::string_view text, VideoFormat& format) {
  format.stride_bytes = {};
  for (std::uint32_t& stride : format.stride_bytes) {
    const std::size_t comma = text.find(',');
    FRAMEWIRE_TRY(read_number(text.substr(0, comma), stride));
    if (comma == std::string_view::npos) return {};
    text.remove_prefix(comma + 1);
  }
  return fail(Errc::invalid_argument, "there are more than {} strides", kMaxPlanes);
}

Result<void> read_bare_word(const FormatWord& word, VideoFormat& format) {
  if (word.key == "tff" || word.key == "bff") {
    if (pictures_per_frame(format.scan) != 2) {
      return fail(Errc::invalid_argument, "{} needs an interlaced format", word.key);
    }
    format.scan = word.key == "tff" ? Scan::top_field_first : Scan::bottom_field_first;
    return {};
  }
  const auto pixels = parse_pixel_format(word.whole);
  FRAMEWIRE_TRY(pixels);
  format.pixel_format = *pixels;
  return {};
}

Result<void> read_video_word(const FormatWord& word, VideoFormat& format) {
  if (word.is_bare()) return read_bare_word(word, format);
  if (word.key == "primaries") return read_code(word, format.color.primaries, kPrimariesNames);
  if (word.key == "transfer") return read_code(word, format.color.transfer, kTransferNames);
  if (word.key == "matrix") return read_code(word, format.color.matrix, kMatrixNames);
  if (word.key == "range") return read_code(word, format.color.range, kRangeNames);
  if (word.key == "siting") return read_code(word, format.color.siting, kSitingNames);
  if (word.key == "par") return read_ratio(word.value, format.pixel_aspect);
  if (word.key == "stride") return read_strides(word.value, format);
  return unknown_word(word, "primaries=, transfer=, matrix=, range=, siting=, par= and stride=");
}

}  // namespace

std::string video_text(const VideoFormat& format) {
  std::string text = fmt::format("{} {}", raster_text(format), to_string(format.pixel_format));
  if (format.scan == Scan::bottom_field_first) text += " bff";
  text += code_text("primaries", format.color.primaries, kPrimariesNames);
  text += code_text("transfer", format.color.transfer, kTransferNames);
  text += code_text("matrix", format.color.matrix, kMatrixNames);
  text += code_text("range", format.color.range, kRangeNames);
  text += code_text("siting", format.color.siting, kSitingNames);
  if (format.pixel_aspect != Rational{1, 1}) text += " par=" + ratio_text(format.pixel_aspect);
  return text + strides_text(format.stride_bytes);
}

Result<VideoFormat> read_video_text(std::string_view text) {
  VideoFormat format;
  const auto first = take_word(text);
  FRAMEWIRE_TRY(read_raster(first ? lower_case(first->whole) : "", format));
  while (const auto word = take_word(text)) FRAMEWIRE_TRY(read_video_word(*word, format));
  return format;
}

}  // namespace framewire::detail
