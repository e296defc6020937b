#include "cdi/ends.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

Result<Sender> try_sender(Destination to) {
  return Sender::open(must(Engine::create()), {.to = {std::move(to)}});
}

Result<Receiver> try_receiver(const std::string& url) {
  return Receiver::open(must(Engine::create()), {.from = {url}});
}

TEST(CdiUrl, AWrongOptionIsNamed) {
  EXPECT_TRUE(fails_with(try_receiver(cdi_url("tcp")), Errc::invalid_argument, "provider=tcp"));
  EXPECT_TRUE(
      fails_with(try_receiver(cdi_url("sockets&version=2")), Errc::invalid_argument, "version=2"));
  EXPECT_TRUE(fails_with(try_receiver(cdi_url("sockets&mbps=9")), Errc::invalid_argument, "mbps"));
  EXPECT_TRUE(fails_with(try_receiver(cdi_url("udp&mbps=0")), Errc::invalid_argument, "mbps"));
}

TEST(CdiUrl, WhatCdiLacksIsRefusedInWords) {
  const Receiver receiver = open_cdi_receiver(cdi_url("udp"));
  const std::string url = receiver.listening_urls().at(0);
  EXPECT_TRUE(fails_with(try_receiver("cdi://[::1]:0?provider=udp"), Errc::unsupported, "IPv4"));
  EXPECT_TRUE(fails_with(try_receiver(url + "&role=connect"), Errc::unsupported, "listens"));
  EXPECT_TRUE(fails_with(try_sender(url + "&role=listen"), Errc::unsupported, "dials"));
  EXPECT_TRUE(fails_with(try_sender({url, url}), Errc::unsupported, "two paths"));
  EXPECT_TRUE(fails_with(try_receiver(url), Errc::unavailable, "is in use"));
}

TEST(CdiUrl, TheProviderIsEfaUnlessNamed) {
  const Result<Receiver> receiver = try_receiver("cdi://127.0.0.1:0");
  if (receiver) GTEST_SKIP() << "this host has an EFA device";
  EXPECT_TRUE(fails_with(receiver, Errc::unavailable, "no EFA device"));
}

TEST(CdiSender, SaysWhyItIsNotConnected) {
  // This receiver hears the Resets, and never answers them.
  Receiver deaf = open_cdi_receiver(cdi_url("udp"));
  Sender sender = open_cdi_sender(cdi_url("sockets", port_of(deaf.listening_urls().at(0))));
  const auto comes_to_say = [&](std::string_view words) {
    for (Duration waited{}; waited < kPatience; waited += 20ms) {
      if (fails_with(sender.wait_connected(20ms), Errc::timed_out, words)) return true;
    }
    return false;
  };
  EXPECT_TRUE(comes_to_say("reset stage: no answer"));
  deaf.close();
  EXPECT_TRUE(comes_to_say("reset stage: nothing listens"));
}

class CdiStreams : public testing::Test {
 protected:
  Result<Stream> add(const Format& format, const Attributes& attributes = {}) {
    return sender_.add_stream(
        {.name = std::to_string(count_++), .format = format, .attributes = attributes});
  }

  Receiver receiver_ = open_cdi_receiver(cdi_url("udp"));
  Sender sender_ = open_cdi_sender(receiver_.listening_urls().at(0));
  int count_ = 0;
};

TEST_F(CdiStreams, ALayoutThatCdiLacksIsRefusedInWords) {
  const VideoFormat planar = must(VideoFormat::parse("640x360p25 yuv420p"));
  EXPECT_TRUE(fails_with(add(planar), Errc::unsupported, "convert yuv420p to pgroup_422_8"));
  Stream audio = must(add(AudioFormat{}));
  EXPECT_TRUE(fails_with(audio.set_format(AudioFormat{.sample_rate = 44100}), Errc::unsupported,
                         "resample"));
}

TEST_F(CdiStreams, AWrongAttributeIsNamed) {
  EXPECT_TRUE(fails_with(add(AudioFormat{}, with_stream_id(65536)), Errc::invalid_argument,
                         "cdi.stream_id is \"65536\""));
  EXPECT_TRUE(
      fails_with(add(AudioFormat{}, {{"cdi.config", "x"}}), Errc::invalid_argument, "cdi.uri"));
  EXPECT_TRUE(fails_with(add(AudioFormat{}, {{"cdi.uri", std::string(257, 'u')}}),
                         Errc::limit_exceeded, "not 257"));
}

TEST_F(CdiStreams, RawAndAvmDoNotShareAConnection) {
  const Stream raw = must(add(RawFormat{10}));
  const Stream audio = must(add(AudioFormat{}));
  const auto declined = next_of<StreamDeclined>(sender_);
  EXPECT_EQ(declined.stream, audio.id());
  EXPECT_TRUE(contains(declined.reason, "either RAW or AVM"));
}

TEST_F(CdiStreams, AnIdentifierThatWasHandedOutCannotBeChosen) {
  Stream numbered = must(add(AncillaryFormat{}));
  send_bytes(numbered, cdi_pattern(4, 0));
  must(numbered.flush(kPatience));
  const Stream chosen = must(add(AncillaryFormat{}, with_stream_id(0)));
  EXPECT_TRUE(contains(next_of<StreamDeclined>(sender_).reason, "identifier 0"));
}

TEST_F(CdiStreams, AReceiverCannotSendMessages) {
  Stream raw = must(add(RawFormat{10}));
  send_bytes(raw, cdi_pattern(10, 0));
  const PeerId peer = next_of<Arrival>(receiver_).stream->sender;
  EXPECT_TRUE(
      fails_with(receiver_.send_message(peer, cdi_pattern(1, 0)), Errc::unsupported, "CDI"));
}

}  // namespace
}  // namespace framewire::test
