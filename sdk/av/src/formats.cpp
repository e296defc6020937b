#include <algorithm>
#include <array>
#include <string>
#include <utility>

#include "base/errors.hpp"
#include "framewire/av.hpp"
#include "scan.hpp"

extern "C" {
#include <libavutil/channel_layout.h>
#include <libavutil/pixdesc.h>
}

namespace framewire::av {

namespace {

using detail::fail;

constexpr std::array<std::pair<SampleFormat, AVSampleFormat>, 6> kSampleFormats{{
    {SampleFormat::u8, AV_SAMPLE_FMT_U8},
    {SampleFormat::s16, AV_SAMPLE_FMT_S16},
    {SampleFormat::s32, AV_SAMPLE_FMT_S32},
    {SampleFormat::s64, AV_SAMPLE_FMT_S64},
    {SampleFormat::f32, AV_SAMPLE_FMT_FLT},
    {SampleFormat::f64, AV_SAMPLE_FMT_DBL},
}};

AVPixelFormat without_jpeg_range(AVPixelFormat format) {
  switch (format) {
    case AV_PIX_FMT_YUVJ411P: return AV_PIX_FMT_YUV411P;
    case AV_PIX_FMT_YUVJ420P: return AV_PIX_FMT_YUV420P;
    case AV_PIX_FMT_YUVJ422P: return AV_PIX_FMT_YUV422P;
    case AV_PIX_FMT_YUVJ440P: return AV_PIX_FMT_YUV440P;
    case AV_PIX_FMT_YUVJ444P: return AV_PIX_FMT_YUV444P;
    default: return format;
  }
}

Color color_of(const AVFrame& frame) {
  const auto pixels = static_cast<AVPixelFormat>(frame.format);
  const bool full = frame.color_range == AVCOL_RANGE_JPEG || without_jpeg_range(pixels) != pixels;
  const bool narrow = frame.color_range == AVCOL_RANGE_MPEG;
  return {.primaries = static_cast<Primaries>(frame.color_primaries),
          .transfer = static_cast<Transfer>(frame.color_trc),
          .matrix = static_cast<Matrix>(frame.colorspace),
          .range = full ? Range::full : (narrow ? Range::narrow : Range::unspecified),
          .siting = static_cast<ChromaSiting>(frame.chroma_location)};
}

Result<Format> video_format_of(const AVFrame& frame, Rational rate) {
  const auto av_pixels = static_cast<AVPixelFormat>(frame.format);
  const auto pixels = to_pixel_format(av_pixels);
  if (!pixels) {
    const char* name = av_get_pix_fmt_name(av_pixels);
    return fail(Errc::unsupported, "pixel format {} cannot be sent; convert the frame first",
                name != nullptr ? name : "none");
  }
  const AVRational aspect = frame.sample_aspect_ratio;
  return Format(VideoFormat{.width = static_cast<std::uint32_t>(frame.width),
                            .height = static_cast<std::uint32_t>(frame.height),
                            .rate = rate,
                            .pixel_format = *pixels,
                            .scan = detail::scan_of(frame),
                            .color = color_of(frame),
                            .pixel_aspect = aspect.num > 0 && aspect.den > 0
                                                ? Rational{static_cast<std::uint32_t>(aspect.num),
                                                           static_cast<std::uint32_t>(aspect.den)}
                                                : Rational{}});
}

std::string channel_order_of(const AVChannelLayout& layout) {
  std::array<char, 256> name{};
  if (layout.order == AV_CHANNEL_ORDER_UNSPEC) return {};
  const int size = av_channel_layout_describe(&layout, name.data(), name.size());
  return size > 0 && std::cmp_less(size, name.size()) ? name.data() : "";
}

Result<Format> audio_format_of(const AVFrame& frame) {
  const auto av_samples = static_cast<AVSampleFormat>(frame.format);
  for (const auto& [samples, packed] : kSampleFormats) {
    if (packed != av_get_packed_sample_fmt(av_samples)) continue;
    return Format(AudioFormat{.sample_rate = static_cast<std::uint32_t>(frame.sample_rate),
                              .channels = static_cast<std::uint32_t>(frame.ch_layout.nb_channels),
                              .sample_format = samples,
                              .planar = packed != av_samples,
                              .channel_order = channel_order_of(frame.ch_layout),
                              .max_samples = std::max(static_cast<std::uint32_t>(frame.nb_samples),
                                                      AudioFormat{}.max_samples)});
  }
  return fail(Errc::unsupported, "sample format {} cannot be sent", frame.format);
}

}  // namespace

std::optional<PixelFormat> to_pixel_format(AVPixelFormat format) noexcept {
  const char* name = av_get_pix_fmt_name(without_jpeg_range(format));
  if (name == nullptr) return std::nullopt;
  for (const PixelFormat known : pixel_formats()) {
    if (to_string(known) == name) return known;
  }
  return std::nullopt;
}

AVPixelFormat to_av(PixelFormat format) noexcept {
  for (const auto* known = av_pix_fmt_desc_next(nullptr); known != nullptr;
       known = av_pix_fmt_desc_next(known)) {
    if (to_string(format) == known->name) return av_pix_fmt_desc_get_id(known);
  }
  return AV_PIX_FMT_NONE;
}

AVSampleFormat to_av(SampleFormat format, bool planar) noexcept {
  for (const auto& [samples, packed] : kSampleFormats) {
    if (samples == format) return planar ? av_get_planar_sample_fmt(packed) : packed;
  }
  return AV_SAMPLE_FMT_NONE;
}

Result<Format> format_of(const AVFrame& frame, Rational rate) {
  const bool is_video = frame.width > 0 && frame.height > 0;
  if (!is_video && frame.nb_samples <= 0) {
    return fail(Errc::invalid_argument, "the frame has neither a picture size nor samples");
  }
  auto format = is_video ? video_format_of(frame, rate) : audio_format_of(frame);
  FRAMEWIRE_TRY(format);
  FRAMEWIRE_TRY(validate(*format));
  return format;
}

}  // namespace framewire::av
