#include <cstring>
#include <random>
#include <vector>

#include "framewire/av.hpp"
#include "framewire/receiver.hpp"
#include "framewire/sender.hpp"
#include "support/results.hpp"

extern "C" {
#include <libavutil/channel_layout.h>
#include <libavutil/imgutils.h>
}

namespace framewire::test {
namespace {

using Bytes = std::vector<std::byte>;

void allocate_noise(AVFrame& frame) {
  ASSERT_EQ(av_frame_get_buffer(&frame, 0), 0);
  std::minstd_rand random(1);
  for (int plane = 0; const AVBufferRef* buffer = av_frame_get_plane_buffer(&frame, plane);
       ++plane) {
    for (auto& byte : std::span(buffer->data, buffer->size))
      byte = static_cast<std::uint8_t>(random());
  }
}

av::FramePtr picture(AVPixelFormat pixels, int width, int height) {
  av::FramePtr frame(av_frame_alloc());
  frame->format = pixels;
  frame->width = width;
  frame->height = height;
  allocate_noise(*frame);
  return frame;
}

av::FramePtr sound(AVSampleFormat samples, int channels) {
  av::FramePtr frame(av_frame_alloc());
  frame->format = samples;
  frame->sample_rate = 44100;
  frame->nb_samples = 101;
  av_channel_layout_default(&frame->ch_layout, channels);
  allocate_noise(*frame);
  return frame;
}

Bytes bytes_of(const Payload& payload) {
  Bytes bytes(payload.size_bytes());
  payload.copy_to(bytes);
  return bytes;
}

/// The picture as FFmpeg itself packs it.
Bytes tightly_packed(const AVFrame& frame) {
  const auto pixels = static_cast<AVPixelFormat>(frame.format);
  Bytes bytes(av_image_get_buffer_size(pixels, frame.width, frame.height, 1));
  av_image_copy_to_buffer(reinterpret_cast<std::uint8_t*>(bytes.data()),
                          static_cast<int>(bytes.size()), frame.data, frame.linesize, pixels,
                          frame.width, frame.height, 1);
  return bytes;
}

const void* start_of(const Payload& payload) { return payload.segments()[0].data(); }

TEST(AvBridge, EveryPixelFormatIsLaidOutAsFfmpegPacksIt) {
  for (const PixelFormat pixels : pixel_formats()) {
    SCOPED_TRACE(to_string(pixels));
    ASSERT_EQ(av::to_av(pixels) == AV_PIX_FMT_NONE, pixels <= PixelFormat::v210);
    if (pixels <= PixelFormat::v210) continue;
    const auto frame = picture(av::to_av(pixels), 37, 11);
    const Format format = must(av::format_of(*frame));
    const Payload payload = must(av::to_payload(*frame));
    EXPECT_EQ(std::get<VideoFormat>(format).pixel_format, pixels);
    EXPECT_EQ(start_of(payload), frame->data[0]);
    EXPECT_TRUE(bytes_of(payload) == tightly_packed(*frame));
    EXPECT_TRUE(tightly_packed(*must(av::to_frame(payload, format))) == tightly_packed(*frame));
  }
}

TEST(AvBridge, OnlyAPaddedPlaneIsCutIntoLines) {
  EXPECT_EQ(must(av::to_payload(*picture(AV_PIX_FMT_YUV420P, 256, 8))).segments().size(), 3U);
  EXPECT_EQ(must(av::to_payload(*picture(AV_PIX_FMT_YUV420P, 250, 8))).segments().size(), 16U);
}

TEST(AvBridge, AFlippedPictureIsSentTopLineFirst) {
  const auto frame = picture(AV_PIX_FMT_GRAY8, 64, 4);
  frame->data[0] += 3 * frame->linesize[0];
  frame->linesize[0] *= -1;
  EXPECT_TRUE(bytes_of(must(av::to_payload(*frame))) == tightly_packed(*frame));
}

TEST(AvBridge, APayloadHoldsItsFrameAndAFrameItsPayload) {
  const auto original = picture(AV_PIX_FMT_GRAY8, 64, 4);
  av::FramePtr again =
      must(av::to_frame(must(av::to_payload(*original)), must(av::format_of(*original))));
  EXPECT_EQ(again->data[0], original->data[0]);
  EXPECT_FALSE(av_frame_is_writable(again.get()));
  EXPECT_FALSE(av_frame_is_writable(original.get()));
  again.reset();
  EXPECT_TRUE(av_frame_is_writable(original.get()));
}

TEST(AvBridge, AFrameWithoutReferencesIsCopied) {
  std::vector<std::uint8_t> pixels(64, 7);
  const av::FramePtr frame(av_frame_alloc());
  frame->format = AV_PIX_FMT_GRAY8;
  frame->width = frame->height = frame->linesize[0] = 8;
  frame->data[0] = pixels.data();
  const Payload payload = must(av::to_payload(*frame));
  std::fill(pixels.begin(), pixels.end(), 0);
  EXPECT_TRUE(bytes_of(payload) == Bytes(64, std::byte{7}));
}

TEST(AvBridge, ColourFieldOrderAndAspectGoBothWays) {
  const VideoFormat format{.width = 16,
                           .height = 4,
                           .rate = {25, 1},
                           .pixel_format = PixelFormat::yuv422p,
                           .scan = Scan::bottom_field_first,
                           .color = {Primaries::bt2020, Transfer::hlg, Matrix::bt2020,
                                     Range::narrow, ChromaSiting::top_left},
                           .pixel_aspect = {16, 15}};
  const auto frame =
      must(av::to_frame(must(av::to_payload(*picture(AV_PIX_FMT_YUV422P, 16, 4))), format));
  EXPECT_EQ(frame->color_trc, AVCOL_TRC_ARIB_STD_B67);
  EXPECT_EQ(frame->chroma_location, AVCHROMA_LOC_TOPLEFT);
  EXPECT_EQ(to_string(must(av::format_of(*frame, {25, 1}))), to_string(format));
}

TEST(AvBridge, JpegFormatsAreFullRange) {
  const auto format =
      std::get<VideoFormat>(must(av::format_of(*picture(AV_PIX_FMT_YUVJ422P, 8, 8))));
  EXPECT_EQ(format.pixel_format, PixelFormat::yuv422p);
  EXPECT_EQ(format.color.range, Range::full);
}

TEST(AvBridge, AudioGoesBothWays) {
  for (const auto& [samples, channels] :
       {std::pair{AV_SAMPLE_FMT_S16, 2}, {AV_SAMPLE_FMT_FLTP, 6}, {AV_SAMPLE_FMT_DBLP, 64}}) {
    const auto frame = sound(samples, channels);
    const Payload payload = must(av::to_payload(*frame));
    const auto again = must(av::to_frame(payload, must(av::format_of(*frame))));
    EXPECT_EQ(start_of(payload), frame->data[0]);
    EXPECT_EQ(again->format, samples);
    EXPECT_EQ(again->nb_samples, 101);
    EXPECT_EQ(av_channel_layout_compare(&again->ch_layout, &frame->ch_layout), 0);
    const int last = av_sample_fmt_is_planar(samples) != 0 ? channels - 1 : 0;
    EXPECT_EQ(
        std::memcmp(again->extended_data[last], frame->extended_data[last], again->linesize[0]), 0);
  }
}

TEST(AvBridge, WhatCannotCrossIsRefusedInWords) {
  EXPECT_TRUE(
      fails_with(av::to_payload(*picture(AV_PIX_FMT_PAL8, 8, 8)), Errc::unsupported, "pal8"));
  const Payload payload = must(av::to_payload(*picture(AV_PIX_FMT_GRAY8, 30, 2)));
  EXPECT_TRUE(fails_with(av::to_frame(payload, VideoFormat{12, 2}), Errc::unsupported, "unpack"));
  EXPECT_TRUE(fails_with(av::to_frame(payload, AudioFormat{}), Errc::unsupported, "s24be"));
  EXPECT_TRUE(
      fails_with(av::to_frame(payload, VideoFormat{16, 2}), Errc::invalid_argument, "60 bytes"));
}

TEST(AvBridge, AFrameCrossesAConnectionAndIsReadWhereItLanded) {
  const auto engine = must(Engine::create());
  auto receiver = must(Receiver::open(engine, {.from = {"tcp://127.0.0.1:0"}}));
  auto sender = must(Sender::open(engine, {.to = {receiver.listening_urls()[0]}}));
  const auto frame = picture(AV_PIX_FMT_YUV420P10LE, 1001, 563);
  auto stream = must(sender.add_stream({.name = "video", .format = must(av::format_of(*frame))}));
  EXPECT_TRUE(fails_with(av::send(stream, *picture(AV_PIX_FMT_YUV420P10LE, 563, 1001)),
                         Errc::invalid_argument, "set_format"));
  must(av::send(stream, *frame));

  std::optional<ReceiverEvent> event;
  do {
    event = receiver.next(std::chrono::seconds(60));
    ASSERT_TRUE(event);
  } while (!std::holds_alternative<Arrival>(*event));
  const auto& arrival = std::get<Arrival>(*event);
  const auto received = must(av::to_frame(arrival.payload, arrival.stream->format));
  EXPECT_EQ(received->data[0], start_of(arrival.payload));
  EXPECT_TRUE(tightly_packed(*received) == tightly_packed(*frame));
}

}  // namespace
}  // namespace framewire::test
