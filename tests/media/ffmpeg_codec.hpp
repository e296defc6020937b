#pragma once

extern "C" {
#include <libavcodec/avcodec.h>
#include <libavutil/imgutils.h>
}

#include <cstring>
#include <memory>
#include <stdexcept>
#include <string>

#include "framewire/packing.hpp"

// FFmpeg's own codecs for yuv422p10le, on one thread, to compare bytes and speed with.
namespace framewire::test::media {

class FfmpegCodec {
 public:
  FfmpegCodec(const AVCodec* codec, const VideoFormat& format)
      : context_(avcodec_alloc_context3(codec)) {
    if (codec == nullptr) throw std::runtime_error("this FFmpeg lacks the codec");
    context_->width = frame_->width = static_cast<int>(format.width);
    context_->height = frame_->height = static_cast<int>(format.height);
    frame_->format = context_->pix_fmt = AV_PIX_FMT_YUV422P10LE;
    context_->time_base = {1, 60};
    context_->thread_count = 1;
    // The bitpacked decoder asks for both.
    context_->codec_tag = MKTAG('U', 'Y', 'V', 'Y');
    context_->bits_per_coded_sample = 20;
    check(avcodec_open2(context_, codec, nullptr));
  }

  FfmpegCodec(const FfmpegCodec&) = delete;
  FfmpegCodec& operator=(const FfmpegCodec&) = delete;

  ~FfmpegCodec() {
    av_packet_free(&packet_);
    av_frame_free(&frame_);
    avcodec_free_context(&context_);
  }

 protected:
  static void check(int status) {
    if (status < 0) throw std::runtime_error("FFmpeg failed with " + std::to_string(status));
  }

  AVCodecContext* context_;
  AVFrame* frame_ = av_frame_alloc();
  AVPacket* packet_ = av_packet_alloc();
};

class FfmpegEncoder : FfmpegCodec {
 public:
  FfmpegEncoder(const char* name, const VideoFormat& planar, const std::byte* picture)
      : FfmpegCodec(avcodec_find_encoder_by_name(name), planar) {
    check(av_frame_get_buffer(frame_, 0));
    const FrameLayout layout = planar.layout();
    for (std::size_t index = 0; index < layout.plane_count; ++index) {
      const PlaneLayout& plane = layout.planes[index];
      av_image_copy_plane(frame_->data[index], frame_->linesize[index],
                          reinterpret_cast<const std::uint8_t*>(picture + plane.offset_bytes),
                          static_cast<int>(plane.stride_bytes), static_cast<int>(plane.row_bytes),
                          frame_->height);
    }
  }

  /// Good until the next call.
  Segment encode() {
    av_packet_unref(packet_);
    check(avcodec_send_frame(context_, frame_));
    check(avcodec_receive_packet(context_, packet_));
    return std::as_bytes(std::span(packet_->data, static_cast<std::size_t>(packet_->size)));
  }
};

class FfmpegDecoder : FfmpegCodec {
 public:
  FfmpegDecoder(const char* name, const VideoFormat& format, Segment frame)
      : FfmpegCodec(avcodec_find_decoder_by_name(name), format) {
    check(av_new_packet(packet_, static_cast<int>(frame.size())));
    std::memcpy(packet_->data, frame.data(), frame.size());
  }

  /// Good until the next call.
  const AVFrame& decode() {
    av_frame_unref(frame_);
    check(avcodec_send_packet(context_, packet_));
    check(avcodec_receive_frame(context_, frame_));
    return *frame_;
  }
};

}  // namespace framewire::test::media
