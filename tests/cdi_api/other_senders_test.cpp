// What a CDI program gets from a sender that knows nothing of CDI.

#include <cstring>

#include "cdi_api/rig.hpp"
#include "framewire/cdi_profile.hpp"
#include "framewire/framewire.hpp"
#include "support/results.hpp"

namespace framewire::test {
namespace {

using Octets = std::vector<std::uint8_t>;

class CdiOtherSender : public CdiRig {
 protected:
  void open(CdiConnectionProtocolType protocol, const CdiRxConfigData& config) {
    listen(rx, protocol, config);
    sender = must(Sender::open(must(Engine::create()),
                               {.to = {"tcp://127.0.0.1:" + std::to_string(rx.port)}}));
  }

  Stream& add(const Format& format, const Attributes& attributes = {}) {
    if (!sender) open(kProtocolTypeAvm, rx_config(rx));
    return streams.emplace_back(
        must(sender->add_stream({.name = "s" + std::to_string(streams.size()),
                                 .format = format,
                                 .attributes = attributes})));
  }

  static void send(Stream& stream, const Octets& bytes) {
    Buffer buffer = must(stream.loan(kCdiPatience));
    ASSERT_TRUE(buffer.resize(bytes.size()));
    std::memcpy(buffer.bytes().data(), bytes.data(), bytes.size());
    must(stream.send(std::move(buffer), {.timeout = kCdiPatience}));
  }

  void expect_next(const Octets& bytes, std::string_view config_words) {
    const Received received = rx.received.next();
    EXPECT_EQ(received.data.core_cb_data.status_code, kCdiStatusOk);
    EXPECT_EQ(Octets(received.bytes.begin(), received.bytes.end()), bytes);
    EXPECT_TRUE(contains(received.config.value_or("no config"), config_words));
  }

  /// Both the sender and the program's log must have the words.
  void expect_declined(std::string_view words) {
    SenderEvent event;
    do event = sender->next(kCdiPatience).value();
    while (!std::holds_alternative<StreamDeclined>(event));
    const std::string& reason = std::get<StreamDeclined>(event).reason;
    EXPECT_TRUE(reason.starts_with("an AWS CDI program")) << reason;
    EXPECT_TRUE(contains(reason, words));
    EXPECT_TRUE(contains(log.next(), reason));
  }

  static VideoFormat picture(const std::string& text) { return must(VideoFormat::parse(text)); }

  std::optional<Sender> sender;
  std::deque<Stream> streams;
};

TEST_F(CdiOtherSender, ItsStreamsGetIdentifiersAndConfigs) {
  add(AncillaryFormat{});
  send(add(AudioFormat{}), Octets(6));
  const Received received = rx.received.next();
  EXPECT_EQ(received.data.avm_extra_data.stream_identifier, 1);
  EXPECT_EQ(received.config, "cdi_profile_version=01.00; order=ST; rate=48kHz;");
}

TEST_F(CdiOtherSender, PlanarPackedAndPaddedPicturesBecomePixelGroups) {
  const Octets groups{10, 1, 20, 2, 11, 3, 21, 4};
  const char* const config = "sampling=YCbCr422; depth=8; width=2; height=2;";
  send(add(picture("2x2p25 yuv422p")), {1, 2, 3, 4, 10, 11, 20, 21});
  expect_next(groups, config);
  send(add(picture("2x2p25 uyvy422")), groups);
  expect_next(groups, config);
  VideoFormat padded = picture("2x2p25 pgroup_422_8");
  padded.stride_bytes[0] = 6;
  send(add(padded), {10, 1, 20, 2, 0, 0, 11, 3, 21, 4, 0, 0});
  expect_next(groups, config);
  send(add(picture("2x1p25 yuv422p10le")), {0xFF, 3, 1, 0, 0, 0, 0, 2});
  expect_next({0x00, 0x3F, 0xF8, 0x00, 0x01}, "depth=10;");
}

TEST_F(CdiOtherSender, EachRowOf420ChromaServesTwoLinesOfItsOwnField) {
  const Octets frame{1, 1, 2, 2, 3, 3, 4, 4, 10, 11, 20, 21};
  VideoFormat format = picture("2x4p25 yuv420p");
  send(add(format), frame);
  expect_next({10, 1, 20, 1, 10, 2, 20, 2, 11, 3, 21, 3, 11, 4, 21, 4}, "YCbCr422");
  format.scan = Scan::top_field_first;
  send(add(format), frame);
  expect_next({10, 1, 20, 1, 10, 3, 20, 3, 11, 2, 21, 2, 11, 4, 21, 4}, "interlace;");
  format.height = 2;  // The second field has no row of its own.
  send(add(format), {1, 1, 2, 2, 10, 20});
  expect_next({10, 1, 20, 1, 10, 2, 20, 2}, "height=2;");
}

TEST_F(CdiOtherSender, SoundBecomesInterleavedS24beAndFollowsAChangeOfFormat) {
  Stream& stream =
      add(AudioFormat{.sample_format = SampleFormat::s16, .planar = true}, {{"language", "en-GB"}});
  send(stream, {1, 2, 3, 4, 5, 6, 7, 8});
  expect_next({2, 1, 0, 6, 5, 0, 4, 3, 0, 8, 7, 0}, "order=ST; rate=48kHz;");
  must(stream.set_format(AudioFormat{.channels = 1}));
  send(stream, {1, 2, 3});
  expect_next({1, 2, 3}, "order=M;");
}

TEST_F(CdiOtherSender, RepackedPayloadsThatAreHeldKeepTheirBytes) {
  rx.holds_payloads = true;
  Stream& stream = add(AudioFormat{.channels = 1, .sample_format = SampleFormat::s24});
  send(stream, {1, 2, 3});
  send(stream, {4, 5, 6});
  const Received first = rx.received.next();
  expect_next({6, 5, 4}, "order=M;");
  EXPECT_EQ(std::memcmp(first.data.sgl.sgl_head_ptr->address_ptr, "\3\2\1", 3), 0);
  EXPECT_EQ(CdiCoreRxFreeBuffer(&first.data.sgl), kCdiStatusOk);
}

TEST_F(CdiOtherSender, ALinearBufferMustHoldTheRepackedPayload) {
  auto config = rx_config(rx);
  config.rx_buffer_type = kCdiLinearBuffer;
  config.linear_buffer_size = 5;
  open(kProtocolTypeAvm, config);
  send(add(AudioFormat{.sample_format = SampleFormat::s16}), Octets(4));
  EXPECT_EQ(rx.received.next().data.core_cb_data.status_code, kCdiStatusBufferOverflow);
}

TEST_F(CdiOtherSender, AStreamWithAConfigOfItsOwnPassesUntouched) {
  const Attributes own{{"cdi.stream_id", "3"}, {"cdi.uri", "urn:x"}, {"cdi.config", "mine"}};
  for (const Format& format :
       {Format(RawFormat{4}), Format(CompressedFormat{"video/jxsv", {}, 4}),
        Format(AudioFormat{.sample_rate = 44100, .sample_format = SampleFormat::s16})}) {
    send(add(format, own), {1, 2, 3, 4});
    expect_next({1, 2, 3, 4}, "mine");
  }
}

TEST_F(CdiOtherSender, WhatTheProfilesLackIsDeclinedWithTheRemedyAtBothEnds) {
  add(AudioFormat{.sample_rate = 44100, .sample_format = SampleFormat::f32});
  expect_declined("resample 44100 Hz (framewire send --sample-rate 48000)");
  add(picture("2x2p25 nv12"));
  expect_declined("convert nv12 to pgroup_422_8 (framewire send --pixel-format pgroup)");
  add(AudioFormat{.channels = 3});
  expect_declined("remap or split them (framewire send does so for a cdi:// URL)");
  add(CompressedFormat{"video/jxsv", {}, 4});
  expect_declined("a config of its own");
  add(RawFormat{4}, {{"cdi.uri", "urn:x"}, {"cdi.config", std::string(1025, 'x')}});
  expect_declined("a cdi.config of 1024");

  send(add(AudioFormat{}), Octets(6));
  expect_next(Octets(6), "order=ST;");
}

TEST_F(CdiOtherSender, ARawReceiverDeclinesMedia) {
  open(kProtocolTypeRaw, rx_config(rx));
  add(AudioFormat{});
  expect_declined("media needs an AVM receiver");
}

}  // namespace
}  // namespace framewire::test
