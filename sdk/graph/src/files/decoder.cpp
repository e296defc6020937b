#include "files/decoder.hpp"

#include <algorithm>

#include "convert/pixel_choice.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
}

namespace framewire::detail {

namespace {

AVPixelFormat sendable_form(AVPixelFormat pixels) {
  if (av::to_pixel_format(pixels) || av_pix_fmt_desc_get(pixels) == nullptr) return pixels;
  // libswscale widens packed RGB exactly only to packed RGB; to planes it goes by way of YCbCr.
  const bool packed =
      av_pix_fmt_count_planes(pixels) == 1 &&
      (av_pix_fmt_desc_get(pixels)->flags & (AV_PIX_FMT_FLAG_RGB | AV_PIX_FMT_FLAG_PAL)) != 0;
  return av::to_av(nearest_pixels(pixels, [packed](AVPixelFormat choice) {
    return !packed || av_pix_fmt_count_planes(choice) == 1;
  }));
}

/// Some containers know what their codecs do not say.
void add_missing_labels(AVFrame& frame, const AVCodecParameters& header) {
  if (frame.color_range == AVCOL_RANGE_UNSPECIFIED) frame.color_range = header.color_range;
  if (frame.colorspace == AVCOL_SPC_UNSPECIFIED) frame.colorspace = header.color_space;
  if (frame.color_trc == AVCOL_TRC_UNSPECIFIED) frame.color_trc = header.color_trc;
  if (frame.color_primaries == AVCOL_PRI_UNSPECIFIED) {
    frame.color_primaries = header.color_primaries;
  }
}

Scan declared_scan(AVFieldOrder order) {
  if (order == AV_FIELD_TT || order == AV_FIELD_TB) return Scan::top_field_first;
  if (order == AV_FIELD_BB || order == AV_FIELD_BT) return Scan::bottom_field_first;
  return Scan::progressive;
}

}  // namespace

Result<Decoder> Decoder::open(AVFormatContext& file, AVStream& stream) {
  const AVCodec* codec = avcodec_find_decoder(stream.codecpar->codec_id);
  if (codec == nullptr) {
    return fail(Errc::unsupported, "FFmpeg has no decoder for {}",
                avcodec_get_name(stream.codecpar->codec_id));
  }
  Decoder decoder;
  decoder.stream_ = &stream;
  decoder.clock_may_jump_ = (file.iformat->flags & AVFMT_TS_DISCONT) != 0;
  if (const AVRational rate = av_guess_frame_rate(&file, &stream, nullptr);
      rate.num > 0 && rate.den > 0) {
    decoder.rate_ = {static_cast<std::uint32_t>(rate.num), static_cast<std::uint32_t>(rate.den)};
  }
  auto declared = decoder.declared_format();
  FRAMEWIRE_TRY(declared);
  decoder.declared_ = std::move(*declared);

  decoder.codec_.reset(allocated(avcodec_alloc_context3(codec)));
  AVCodecContext* context = decoder.codec_.get();
  FRAMEWIRE_TRY(av_check(avcodec_parameters_to_context(context, stream.codecpar), codec->name));
  context->pkt_timebase = stream.time_base;
  context->thread_count = 0;
  context->flags |= AV_CODEC_FLAG_UNALIGNED;  // Crop exactly, as the ffmpeg command does.
  FRAMEWIRE_TRY(av_check(avcodec_open2(context, codec, nullptr), codec->name));
  return decoder;
}

Result<Format> Decoder::declared_format() const {
  const AVCodecParameters& header = *stream_->codecpar;
  const av::FramePtr frame(allocated(av_frame_alloc()));
  if (header.codec_type == AVMEDIA_TYPE_VIDEO) {
    frame->format = sendable_form(static_cast<AVPixelFormat>(header.format));
    frame->width = header.width;
    frame->height = header.height;
  } else {
    frame->format = header.format;
    frame->nb_samples = 1;
    frame->sample_rate = header.sample_rate;
    FRAMEWIRE_TRY(av_check(av_channel_layout_copy(&frame->ch_layout, &header.ch_layout), "layout"));
  }
  return av::format_of(*frame, rate_);
}

std::optional<AVPixelFormat> Decoder::converted_from() const noexcept {
  return scaler_ ? std::optional(scaled_from_.pixel_format) : std::nullopt;
}

Result<void> Decoder::decode(const AVPacket* packet) {
  // A recording may begin in the middle of a group of pictures, which is no damage.
  const auto note_failure = [this] { damaged_ += last_time_ ? 1U : 0U; };
  if (packet != nullptr && packet->size == 0) return {};  // It would end the stream.
  if (avcodec_send_packet(codec_.get(), packet) < 0) note_failure();
  // A decoder with threads reports a bad packet while it still holds good frames.
  constexpr int kMostFailures = 64;
  for (int failures = 0; failures < kMostFailures;) {
    av::FramePtr frame(allocated(av_frame_alloc()));
    const int received = avcodec_receive_frame(codec_.get(), frame.get());
    if (received == AVERROR(EAGAIN) || received == AVERROR_EOF) break;
    if (received < 0 || frame->decode_error_flags != 0) note_failure();
    if (received < 0) {
      ++failures;
    } else if (frame->width > 0 || frame->nb_samples > 0) {
      FRAMEWIRE_TRY(take(std::move(frame)));
    }
  }
  return {};
}

Result<void> Decoder::take(av::FramePtr frame) {
  const Duration time = time_of(*frame);
  const Duration length = length_of(*frame);
  last_time_ = time;
  next_time_ = time + length;
  if (frame->width > 0) {
    frame->sample_aspect_ratio = av_guess_sample_aspect_ratio(nullptr, stream_, frame.get());
    add_missing_labels(*frame, *stream_->codecpar);
    if (!av::to_pixel_format(static_cast<AVPixelFormat>(frame->format))) {
      auto converted = convert(*frame);
      FRAMEWIRE_TRY(converted);
      frame = std::move(*converted);
    }
  }
  auto format = av::format_of(*frame, rate_);
  FRAMEWIRE_TRY(format);
  if (auto* audio = std::get_if<AudioFormat>(&*format)) {
    audio->max_samples = max_samples_ = std::max(max_samples_, audio->max_samples);
  } else if (auto& video = std::get<VideoFormat>(*format); video.scan == Scan::progressive) {
    video.scan = declared_scan(stream_->codecpar->field_order);
  }
  auto payload = av::to_payload(*frame);
  FRAMEWIRE_TRY(payload);
  frames.push_back({std::move(*format), std::move(*payload), time, length});
  return {};
}

Result<av::FramePtr> Decoder::convert(const AVFrame& frame) {
  const Scaler::Picture from{static_cast<AVPixelFormat>(frame.format), frame.width, frame.height,
                             frame.colorspace, frame.color_range == AVCOL_RANGE_JPEG};
  if (from != scaled_from_) {
    scaled_to_ = scaled_from_ = from;
    scaled_to_.pixel_format = sendable_form(from.pixel_format);
    auto scaler = Scaler::create(from, scaled_to_, false);
    FRAMEWIRE_TRY(scaler);
    scaler_ = std::move(*scaler);
  }
  auto target = allocate_picture(scaled_to_.pixel_format, frame.width, frame.height);
  FRAMEWIRE_TRY(target);
  FRAMEWIRE_TRY(av_check(av_frame_copy_props(target->get(), &frame), "cannot label a picture"));
  FRAMEWIRE_TRY(scaler_->scale(frame.data, frame.linesize, **target));
  return target;
}

Duration Decoder::time_of(const AVFrame& frame) {
  if (frame.best_effort_timestamp == AV_NOPTS_VALUE) return next_time_;
  // A damaged file's times may be anything; within these bounds no sum of them overflows.
  constexpr std::int64_t kFarthest = std::int64_t{1} << 61;
  const Duration stated(
      std::clamp(av_rescale_q(frame.best_effort_timestamp, stream_->time_base, kNanoseconds),
                 -kFarthest, kFarthest));
  const Duration time = stated + shift_;
  if (!last_time_) return time;
  const bool jumped =
      time < *last_time_ || (clock_may_jump_ && time - next_time_ > std::chrono::seconds(10));
  if (!jumped) return time;
  if (!clock_may_jump_ && *last_time_ - time < std::chrono::seconds(1)) return *last_time_;
  shift_ = next_time_ - stated;
  return next_time_;
}

Duration Decoder::length_of(const AVFrame& frame) const {
  const Duration second = std::chrono::seconds(1);
  if (frame.nb_samples > 0) return second * frame.nb_samples / std::max(frame.sample_rate, 1);
  return rate_.numerator != 0 ? second * rate_.denominator / rate_.numerator : second / 25;
}

}  // namespace framewire::detail
