#include "framewire/format.hpp"

#include "base/errors.hpp"
#include "base/text.hpp"
#include "media/format_words.hpp"

namespace framewire::detail::format_rules {
namespace {

/// Far above any real payload, and low enough that sums of such sizes cannot overflow.
constexpr std::uint64_t kMostBytes = std::uint64_t{1} << 48U;
constexpr std::uint64_t kMostLabelBytes = 1024;
constexpr std::uint64_t kMostSampleRate = 100'000'000;

Result<void> check_range(std::string_view field, std::uint64_t value, std::uint64_t least,
                         std::uint64_t most) {
  if (value >= least && value <= most) return {};
  return fail(Errc::invalid_argument, "{} is {}, and must be from {} to {}", field, value, least,
              most);
}

template <typename Enum>
Result<void> check_enum(std::string_view field, Enum value, Enum last) {
  return check_range(field, static_cast<std::uint64_t>(value), 0, static_cast<std::uint64_t>(last));
}

Result<void> check_ratio(std::string_view field, Rational ratio) {
  if (ratio.denominator != 0) return {};
  return fail(Errc::invalid_argument, "{} is {}/0: use 0/1 for unknown", field, ratio.numerator);
}

/// A label ends a format's text, so it must come back from one line unchanged.
Result<void> check_label(std::string_view field, std::string_view label) {
  if (label.size() <= kMostLabelBytes && trim_blanks(label) == label && printable(label) == label) {
    return {};
  }
  return fail(Errc::invalid_argument,
              "{} is {}, and must be printable, of {} bytes at most, with no space at either end",
              field, excerpt(label), kMostLabelBytes);
}

Result<void> check_strides(const VideoFormat& format) {
  const FrameLayout layout = format.layout();
  for (std::size_t plane = 0; plane < kMaxPlanes; ++plane) {
    const std::uint32_t stride = format.stride_bytes[plane];
    if (stride == 0) continue;
    if (plane >= layout.plane_count) {
      return fail(Errc::invalid_argument, "plane {} has a stride, but {} has no such plane", plane,
                  to_string(format.pixel_format));
    }
    if (stride < layout.planes[plane].row_bytes) {
      return fail(Errc::invalid_argument, "the stride of plane {} is {} bytes, but a row takes {}",
                  plane, stride, layout.planes[plane].row_bytes);
    }
  }
  return {};
}

Result<void> check(const RawFormat& format) {
  return check_range("max_bytes", format.max_bytes, 0, kMostBytes);
}

Result<void> check(const VideoFormat& format) {
  FRAMEWIRE_TRY(check_range("width", format.width, 1, kMaxFrameSide));
  FRAMEWIRE_TRY(check_range("height", format.height, 1, kMaxFrameSide));
  FRAMEWIRE_TRY(check_ratio("rate", format.rate));
  FRAMEWIRE_TRY(check_ratio("pixel_aspect", format.pixel_aspect));
  FRAMEWIRE_TRY(check_enum("pixel_format", format.pixel_format, pixel_formats().back()));
  FRAMEWIRE_TRY(check_enum("scan", format.scan, Scan::segmented));
  FRAMEWIRE_TRY(check_enum("range", format.color.range, Range::full_protect));
  FRAMEWIRE_TRY(check_enum("siting", format.color.siting, ChromaSiting::bottom));
  return check_strides(format);
}

Result<void> check(const AudioFormat& format) {
  FRAMEWIRE_TRY(check_range("sample_rate", format.sample_rate, 1, kMostSampleRate));
  FRAMEWIRE_TRY(check_range("channels", format.channels, 1, kMaxAudioChannels));
  FRAMEWIRE_TRY(check_enum("sample_format", format.sample_format, SampleFormat::f64));
  FRAMEWIRE_TRY(check_range("max_samples", format.max_samples, 1, UINT32_MAX));
  return check_label("channel_order", format.channel_order);
}

Result<void> check(const AncillaryFormat& format) {
  constexpr std::uint64_t kHeaderBytes = 4;
  FRAMEWIRE_TRY(check_ratio("rate", format.rate));
  return check_range("max_bytes", format.max_bytes, kHeaderBytes, kMostBytes);
}

Result<void> check(const CompressedFormat& format) {
  FRAMEWIRE_TRY(check_label("media_type", format.media_type));
  if (format.media_type.find('/') == std::string::npos) {
    return fail(Errc::invalid_argument, "media_type is {}, and must be like video/jxsv",
                excerpt(format.media_type));
  }
  FRAMEWIRE_TRY(check_ratio("rate", format.rate));
  return check_range("max_bytes", format.max_bytes, 1, kMostBytes);
}

std::uint64_t largest(const VideoFormat& format) { return format.frame_bytes(); }

std::uint64_t largest(const AudioFormat& format) {
  return format.sample_frame_bytes() * format.max_samples;
}

std::uint64_t largest(const auto& format) { return format.max_bytes; }

}  // namespace
}  // namespace framewire::detail::format_rules

namespace framewire {

Result<void> validate(const Format& format) {
  return std::visit([](const auto& kind) { return detail::format_rules::check(kind); }, format);
}

std::uint64_t max_payload_bytes(const Format& format) noexcept {
  return std::visit([](const auto& kind) { return detail::format_rules::largest(kind); }, format);
}

Result<void> check_payload_size(const Format& format, std::uint64_t bytes) {
  const auto refuse = [&](std::string_view rule, std::uint64_t expected) {
    return detail::fail(Errc::invalid_argument,
                        "a payload of {} bytes contradicts the format \"{}\", which takes {} {}",
                        bytes, to_string(format), rule, expected);
  };
  const std::uint64_t most = max_payload_bytes(format);
  if (std::holds_alternative<VideoFormat>(format) && bytes != most) return refuse("exactly", most);
  if (bytes > most) return refuse("at most", most);
  if (const auto* audio = std::get_if<AudioFormat>(&format)) {
    const std::uint64_t unit = audio->sample_frame_bytes();
    if (bytes == 0 || bytes % unit != 0) return refuse("a positive multiple of", unit);
  }
  return {};
}

}  // namespace framewire
