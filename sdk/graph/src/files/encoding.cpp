#include "files/encoding.hpp"

#include "convert/pixel_choice.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
}

namespace framewire::detail {

namespace {

bool fits_nut(AVPixelFormat pixels) {
  const AVOutputFormat* nut = av_guess_format("nut", nullptr, nullptr);
  const unsigned tag = avcodec_pix_fmt_to_codec_tag(pixels);
  return nut != nullptr && tag != 0 && av_codec_get_id(nut->codec_tag, tag) == AV_CODEC_ID_RAWVIDEO;
}

bool fits_y4m(AVPixelFormat pixels) {
  if (pixels == AV_PIX_FMT_YUV410P || pixels == AV_PIX_FMT_YUV440P) return false;
  const std::string_view name = av_get_pix_fmt_name(pixels);
  return name.starts_with("yuv4") || name == "yuva444p" ||
         (name.starts_with("gray") && !name.ends_with("be"));
}

Encoding nearest(AVCodecID codec, const VideoFormat& format,
                 const std::function<bool(AVPixelFormat)>& fits) {
  return {codec, with_pixels(format, nearest_pixels(av_form(format.pixel_format), fits))};
}

Encoding as_v210(const VideoFormat& format) {
  VideoFormat v210 = with_pixels(format, PixelFormat::v210);
  // Editors take v210 for narrow range, whatever its label.
  if (v210.color.range != Range::unspecified) v210.color.range = Range::narrow;
  return {AV_CODEC_ID_V210, v210};
}

SampleFormat stored_samples(Container container, SampleFormat samples) {
  const bool short_samples = sample_bytes(samples) <= 2;
  if (container == Container::mov) return short_samples ? SampleFormat::s16 : SampleFormat::s24;
  if (samples == SampleFormat::s16be) return SampleFormat::s16;
  if (samples == SampleFormat::s24be) return SampleFormat::s24;
  if (samples == SampleFormat::s64 && container == Container::matroska) return SampleFormat::f64;
  return samples;
}

AVCodecID pcm_codec(SampleFormat samples) {
  return samples == SampleFormat::s24 ? AV_CODEC_ID_PCM_S24LE
                                      : av_get_pcm_codec(av::to_av(samples, false), 0);
}

AVFieldOrder field_order(Scan scan) {
  if (scan == Scan::top_field_first) return AV_FIELD_TB;
  return scan == Scan::bottom_field_first ? AV_FIELD_BT : AV_FIELD_PROGRESSIVE;
}

void set_video(AVCodecParameters& parameters, const VideoFormat& format) {
  parameters.codec_type = AVMEDIA_TYPE_VIDEO;
  parameters.format = av_form(format.pixel_format);
  parameters.width = static_cast<int>(format.width);
  parameters.height = static_cast<int>(format.height);
  parameters.sample_aspect_ratio = to_av(format.pixel_aspect);
  parameters.field_order = field_order(format.scan);
  parameters.color_primaries = static_cast<AVColorPrimaries>(format.color.primaries);
  parameters.color_trc = static_cast<AVColorTransferCharacteristic>(format.color.transfer);
  parameters.color_space = static_cast<AVColorSpace>(format.color.matrix);
  parameters.chroma_location = static_cast<AVChromaLocation>(format.color.siting);
  if (format.color.range != Range::unspecified) {
    parameters.color_range =
        format.color.range == Range::narrow ? AVCOL_RANGE_MPEG : AVCOL_RANGE_JPEG;
  }
  if (parameters.codec_id == AV_CODEC_ID_RAWVIDEO) {
    parameters.codec_tag = avcodec_pix_fmt_to_codec_tag(av_form(format.pixel_format));
  }
  if (parameters.codec_id == AV_CODEC_ID_V210) parameters.bits_per_coded_sample = 20;
}

void set_audio(AVCodecParameters& parameters, const AudioFormat& format) {
  parameters.codec_type = AVMEDIA_TYPE_AUDIO;
  parameters.sample_rate = static_cast<int>(format.sample_rate);
  parameters.block_align = static_cast<int>(format.sample_frame_bytes());
  parameters.bits_per_coded_sample = static_cast<int>(sample_bytes(format.sample_format) * 8);
  parameters.bit_rate = std::int64_t{parameters.block_align} * 8 * parameters.sample_rate;
  av::set_channel_layout(parameters.ch_layout, format);
}

}  // namespace

Result<Encoding> encoding_with(AVCodecID codec, const VideoFormat& format) {
  const AVCodec* encoder = avcodec_find_encoder(codec);
  if (encoder == nullptr) {
    return fail(Errc::unsupported, "this FFmpeg has no {} encoder", avcodec_get_name(codec));
  }
  return nearest(codec, format, [encoder](AVPixelFormat pixels) {
    const AVPixelFormat* taken = encoder->pix_fmts;
    while (*taken != AV_PIX_FMT_NONE && *taken != pixels) ++taken;
    return *taken == pixels;
  });
}

Result<Encoding> encoding_in(Container container, const Format& format) {
  if (const auto* audio = std::get_if<AudioFormat>(&format)) {
    AudioFormat stored = *audio;
    stored.sample_format = stored_samples(container, audio->sample_format);
    stored.planar = false;
    return Encoding{pcm_codec(stored.sample_format), stored};
  }
  const auto& video = std::get<VideoFormat>(format);
  switch (container) {
    case Container::matroska: return encoding_with(AV_CODEC_ID_FFV1, video);
    case Container::mov: return as_v210(video);
    case Container::y4m: return nearest(AV_CODEC_ID_WRAPPED_AVFRAME, video, fits_y4m);
    default: return nearest(AV_CODEC_ID_RAWVIDEO, video, fits_nut);
  }
}

void set_parameters(AVCodecParameters& parameters, const Encoding& encoding) {
  parameters.codec_id = encoding.codec;
  if (const auto* video = std::get_if<VideoFormat>(&encoding.format)) {
    set_video(parameters, *video);
  } else {
    set_audio(parameters, std::get<AudioFormat>(encoding.format));
  }
}

}  // namespace framewire::detail
