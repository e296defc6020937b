// Our sender against our receiver.

#include "cdi/ends.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

VideoFormat small_video(std::uint32_t width = 128) {
  return {.width = width,
          .height = 72,
          .rate = {50, 1},
          .color = {Primaries::bt709, Transfer::bt709, Matrix::bt709, Range::narrow}};
}

struct Connected {
  explicit Connected(std::string_view provider, ReceiverOptions options = {})
      : receiver(open_cdi_receiver(cdi_url(provider), std::move(options))),
        sender(open_cdi_sender(receiver.listening_urls().at(0))) {
    must(sender.wait_connected(kPatience));
  }

  // Sends one payload, and checks its bytes where it arrives.
  Arrival pass(Stream& stream, std::size_t size_bytes, const SendOptions& options = {}) {
    const std::vector<std::byte> bytes = cdi_pattern(size_bytes, ++passed);
    send_bytes(stream, bytes, options);
    auto arrival = next_of<Arrival>(receiver);
    EXPECT_TRUE(holds(arrival, bytes)) << size_bytes << " bytes";
    return arrival;
  }

  Receiver receiver;
  Sender sender;
  std::uint64_t passed = 0;
};

class CdiStreaming : public testing::TestWithParam<const char*>, public Connected {
 protected:
  CdiStreaming() : Connected(GetParam()) {}
};

INSTANTIATE_TEST_SUITE_P(, CdiStreaming, testing::Values("sockets", "udp"),
                         [](const auto& info) { return info.param; });

TEST_P(CdiStreaming, RawPayloadsOfAnySizeArriveInOrder) {
  Stream stream = add_raw_stream(sender, 60'000);
  std::uint64_t sequence = 0;
  for (const std::size_t size : {1U, 1424U, 1425U, 8914U, 8915U, 60'000U, 7U}) {
    const Arrival arrival = pass(stream, size);
    EXPECT_EQ(arrival.sequence, sequence++);
    EXPECT_EQ(arrival.stream->name, "raw");
    EXPECT_TRUE(arrival.stream->attributes.empty());
  }
}

TEST_P(CdiStreaming, TimestampAndUserDataTravelWithAPayload) {
  Stream stream = add_raw_stream(sender, 100);
  const Timestamp timestamp(1'700'000'000s + 999'999'999ns);
  const Metadata metadata = cdi::to_metadata({.user_data = 0x0123456789ABCDEF});
  const Arrival arrival = pass(stream, 100, {.timestamp = timestamp, .metadata = metadata.bytes()});
  EXPECT_EQ(arrival.timestamp, timestamp);
  EXPECT_EQ(cdi::to_payload_info(arrival.metadata.bytes()).user_data, 0x0123456789ABCDEFU);
}

TEST_P(CdiStreaming, PayloadsCompleteAsUnconfirmed) {
  Stream stream = add_raw_stream(sender, 100);
  pass(stream, 100, {.context = 7});
  const auto completion = next_of<Completion>(sender);
  EXPECT_EQ(completion.outcome, Outcome::unconfirmed);
  EXPECT_EQ(completion.context, 7U);
  const StreamStatus status = sender.status().streams.at(0);
  EXPECT_EQ(status.unconfirmed, 1U);
  EXPECT_EQ(status.delivered, 0U);
  EXPECT_EQ(sender.status().peers.at(0).paths.at(0).adapter, "cdi");
}

TEST_P(CdiStreaming, AnEmptyPayloadIsDroppedAndTheNextOneArrives) {
  Stream stream = add_raw_stream(sender, 100);
  must(stream.send(std::span<const Segment>(), nullptr));
  EXPECT_EQ(next_of<Completion>(sender).outcome, Outcome::dropped);
  pass(stream, 100);
}

TEST_P(CdiStreaming, AListOfSegmentsArrivesAsOnePayload) {
  Stream stream = add_raw_stream(sender, 30'000);
  const std::vector<std::byte> bytes = cdi_pattern(30'000, 0);
  std::vector<Segment> segments;
  for (std::size_t offset = 0; offset < bytes.size(); offset += 300) {
    segments.push_back(Segment(bytes).subspan(offset, 300));
  }
  must(stream.send(segments, nullptr));
  EXPECT_TRUE(holds(next_of<Arrival>(receiver), bytes));
  must(stream.flush(kPatience));
  EXPECT_EQ(sender.status().streams.at(0).copied_bytes, 0U);
}

TEST_P(CdiStreaming, AvmStreamsArriveWithTheirFormatsAndIdentifiers) {
  const AudioFormat surround{.channels = 6, .channel_order = "SMPTE2110.(51)", .max_samples = 2400};
  Stream video = must(sender.add_stream({.name = "v", .format = small_video()}));
  Stream audio = must(
      sender.add_stream({.name = "a", .format = surround, .attributes = {{"language", "fra"}}}));
  Stream ancillary = must(sender.add_stream(
      {.name = "d", .format = AncillaryFormat{}, .attributes = with_stream_id(65535)}));

  const StreamRef heard = pass(audio, 18 * 960).stream;
  EXPECT_EQ(heard->format, Format(surround));
  EXPECT_EQ(heard->attributes.at("cdi.stream_id"), "1");
  EXPECT_EQ(heard->attributes.at("language"), "fra");
  const StreamRef seen = pass(video, small_video().frame_bytes()).stream;
  EXPECT_EQ(seen->format, Format(small_video()));
  EXPECT_EQ(seen->name, "stream-0");
  EXPECT_EQ(seen->attributes.at("cdi.config"), must(cdi::to_config({small_video()})).data);
  const StreamRef data = pass(ancillary, 4).stream;
  EXPECT_EQ(data->format, Format(AncillaryFormat{}));
  EXPECT_EQ(data->attributes.at("cdi.stream_id"), "65535");
}

TEST_P(CdiStreaming, ANewFormatIsAnnouncedBeforeItsFirstPayload) {
  Stream video = must(sender.add_stream({.name = "v", .format = small_video()}));
  const StreamId id = pass(video, small_video().frame_bytes()).stream->id;
  must(video.set_format(small_video(192)));
  send_bytes(video, cdi_pattern(small_video(192).frame_bytes(), 0));
  const auto event = next_of<StreamEvent>(receiver);
  EXPECT_EQ(event.change, StreamChange::format_changed);
  EXPECT_EQ(event.stream->id, id);
  EXPECT_EQ(next_of<Arrival>(receiver).stream->format, Format(small_video(192)));
}

TEST_P(CdiStreaming, AConfigOfTheApplicationsOwnIsCarriedAndCanBeLeftOut) {
  Attributes attributes = with_stream_id(9);
  attributes["cdi.uri"] = "urn:example:own";
  attributes["cdi.config"] = std::string("\0\xff binary", 9);
  Stream stream =
      must(sender.add_stream({.name = "own", .format = RawFormat{50}, .attributes = attributes}));
  for (const bool without_config : {false, true, false}) {
    const Metadata metadata = cdi::to_metadata({.without_config = without_config});
    const Arrival arrival = pass(stream, 50, {.metadata = metadata.bytes()});
    EXPECT_EQ(arrival.stream->attributes, attributes);
    EXPECT_EQ(cdi::to_payload_info(arrival.metadata.bytes()).without_config, without_config);
  }
}

TEST_P(CdiStreaming, PayloadsThatContradictTheirConfigArriveAsPlainBytes) {
  const cdi::Config config = must(cdi::to_config({small_video()}));
  Attributes attributes = with_stream_id(1);
  attributes.insert({{"cdi.uri", config.uri}, {"cdi.config", config.data}});
  Stream stream =
      must(sender.add_stream({.name = "v", .format = RawFormat{1000}, .attributes = attributes}));
  const Arrival arrival = pass(stream, 1000);
  EXPECT_TRUE(std::holds_alternative<RawFormat>(arrival.stream->format));
  EXPECT_EQ(arrival.stream->attributes, attributes);

  const std::uint64_t frame_bytes = small_video().frame_bytes();
  must(stream.set_format(RawFormat{frame_bytes + 5}));
  EXPECT_TRUE(std::holds_alternative<RawFormat>(pass(stream, frame_bytes + 5).stream->format));
  EXPECT_TRUE(std::holds_alternative<VideoFormat>(pass(stream, frame_bytes).stream->format));
}

TEST(CdiSockets, FullFramesArriveWhileAudioGoesOn) {
  Connected ends("sockets");
  const VideoFormat format = must(VideoFormat::parse("1080p60"));
  Stream video = must(ends.sender.add_stream({.name = "v", .format = format}));
  Stream audio = must(ends.sender.add_stream({.name = "a", .format = AudioFormat{}}));
  for (int frame = 0; frame < 10; ++frame) {
    ends.pass(video, format.frame_bytes());
    ends.pass(audio, 800 * 6);
  }
}

TEST(CdiSockets, Protocol1CarriesOnAcrossTheWrapOfItsNumbers) {
  Connected ends("sockets&version=1.0.2");
  Stream stream = add_raw_stream(ends.sender, 20'000);
  for (int count = 0; count < 300; ++count) ends.pass(stream, 20'000);
  EXPECT_TRUE(contains(ends.receiver.status().peers.at(0).paths.at(0).detail, "version 1.0.2"));
}

TEST(CdiSockets, ASlowApplicationHoldsItsSenderBackAndLosesNothing) {
  Connected ends("sockets", {.intake = {.depth = 1}});
  Stream stream =
      must(ends.sender.add_stream({.name = "s", .format = RawFormat{30'000}, .depth = 20}));
  for (std::uint64_t index = 0; index < 20; ++index) send_bytes(stream, cdi_pattern(30'000, index));
  for (std::uint64_t index = 0; index < 20; ++index) {
    ASSERT_TRUE(holds(next_of<Arrival>(ends.receiver), cdi_pattern(30'000, index))) << index;
  }
}

TEST(CdiSockets, ASenderGoesOnAfterItsSocketHasFilled) {
  constexpr std::size_t kBytes = 12'000'000;  // More than the kernel holds for both ends.
  Connected ends("sockets", {.intake = {.depth = 1}});
  Stream stream = add_raw_stream(ends.sender, kBytes);
  const std::vector<std::byte> bytes = cdi_pattern(kBytes, 0);
  const std::array<Segment, 1> whole{bytes};
  for (int count = 0; count < 2; ++count) must(stream.send(whole, nullptr));
  for (int count = 0; count < 2; ++count) {
    ASSERT_TRUE(holds(next_of<Arrival>(ends.receiver), bytes)) << count;
  }
  must(stream.flush(kPatience));
}

TEST(CdiSockets, APayloadCompletesThoughItsReceiverClosesAtOnce) {
  Connected ends("sockets");
  Stream stream = add_raw_stream(ends.sender, 100'000);
  ends.pass(stream, 100'000);
  ends.receiver.close();
  EXPECT_EQ(next_of<Completion>(ends.sender).outcome, Outcome::unconfirmed);
}

TEST(CdiSockets, AStreamWhosePayloadsAreAllHeldDoesNotStopTheOthers) {
  Connected ends("sockets", {.intake = {.depth = 1}});
  Stream stuck = must(ends.sender.add_stream({.name = "a", .format = AncillaryFormat{}}));
  Stream other = must(ends.sender.add_stream({.name = "b", .format = AncillaryFormat{}}));
  ends.pass(other, 4);
  const Arrival held = ends.pass(stuck, 4);
  send_bytes(stuck, cdi_pattern(4, 0));
  const auto gap = next_of<Gap>(ends.receiver);
  EXPECT_EQ(gap.stream->id, held.stream->id);
  EXPECT_EQ(gap.reason, DropReason::slow_receiver);
  ends.pass(other, 4);
}

TEST(CdiSockets, TheLastPayloadsBeforeACloseArrive) {
  Connected ends("sockets");
  Stream stream = add_raw_stream(ends.sender, 100'000);
  for (std::uint64_t index = 0; index < 5; ++index) send_bytes(stream, cdi_pattern(100'000, index));
  must(ends.sender.flush(kPatience));
  ends.sender.close();
  for (std::uint64_t index = 0; index < 5; ++index) {
    ASSERT_TRUE(holds(next_of<Arrival>(ends.receiver), cdi_pattern(100'000, index))) << index;
  }
  await_state(ends.receiver, ConnectionState::disconnected);
}

TEST(CdiSockets, ASenderIsLetInHoweverOftenItRestarts) {
  Receiver receiver = open_cdi_receiver(cdi_url("sockets"));
  for (std::uint64_t run = 0; run < 8; ++run) {
    Sender sender = open_cdi_sender(receiver.listening_urls().at(0));
    Stream stream = add_raw_stream(sender, 100);
    send_bytes(stream, cdi_pattern(100, run));
    ASSERT_TRUE(holds(next_of<Arrival>(receiver), cdi_pattern(100, run))) << run;
  }
}

TEST(CdiSockets, ASenderKeepsItsPayloadsForARestartedReceiver) {
  Connected ends("sockets");
  const std::string url = ends.receiver.listening_urls().at(0);
  Stream video = must(ends.sender.add_stream({.name = "v", .format = small_video()}));
  ends.pass(video, small_video().frame_bytes());
  must(video.flush(kPatience));
  ends.receiver.close();
  await_state(ends.sender, ConnectionState::disconnected);

  const std::vector<std::byte> frame = cdi_pattern(small_video().frame_bytes(), 0);
  send_bytes(video, frame);
  Receiver restarted = open_cdi_receiver(url);
  const auto arrival = next_of<Arrival>(restarted);
  EXPECT_TRUE(holds(arrival, frame));
  EXPECT_EQ(arrival.stream->format, Format(small_video()));
  EXPECT_EQ(ends.sender.status().peers.at(0).reconnects, 1U);
}

}  // namespace
}  // namespace framewire::test
