// Streams that come, go and change while a connection runs, and promise 7.

#include <poll.h>

#include <future>

#include "conformance/conformance.hpp"

namespace framewire::test {
namespace {

TEST_P(Conformance, AFormatChangesBetweenTwoPayloadsWhileOtherStreamsGoOn) {
  FRAMEWIRE_NEEDS(any_format);
  const VideoFormat small = video_format("64x36p25 yuv420p");
  auto [receiver, sender] = connect();
  Stream video = must(sender.add_stream({.name = "cam", .format = small}));
  send_filled(video, 0);
  must(video.set_format(frame_format()));
  send_filled(video, 1);
  must(video.set_format(small, Attributes{{"take", "2"}}));
  send_filled(video, 2);
  video.close();

  const auto added = expect_next<StreamEvent>(receiver);
  EXPECT_EQ(added.change, StreamChange::added);
  const Arrival first = expect_payload(receiver, 0);
  const auto changed = expect_next<StreamEvent>(receiver);
  EXPECT_EQ(changed.change, StreamChange::format_changed);
  EXPECT_EQ(changed.stream->id, added.stream->id);
  EXPECT_TRUE(changed.stream->format == Format(frame_format()));
  EXPECT_EQ(expect_payload(receiver, 1).payload.size_bytes(), 576000U);
  EXPECT_EQ(expect_next<StreamEvent>(receiver).stream->attributes.at("take"), "2");
  EXPECT_EQ(expect_payload(receiver, 2).payload.size_bytes(), small.frame_bytes());
  EXPECT_EQ(expect_next<StreamEvent>(receiver).change, StreamChange::ended);
  EXPECT_TRUE(first.stream->format == Format(small));
  EXPECT_TRUE(matches(first.payload, 0));

  Stream again = must(sender.add_stream({.name = "cam", .format = RawFormat{5}}));
  send_filled(again, 0);
  EXPECT_NE(expect_payload(receiver, 0).stream->id, added.stream->id);
}

TEST_P(Conformance, AStreamThatEndsMakesRoomForTheNext) {
  FRAMEWIRE_NEEDS(continuity);
  auto [receiver, sender] = connect({.limits = {.pool_bytes_per_sender = 1200000}});
  for (int round = 0; round < 3; ++round) {
    Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
    send_filled(stream, 0);
    expect_payload(receiver, 0);
    EXPECT_LE(receiver.status().pool_bytes, 1200000U);
    stream.close();
    EXPECT_EQ(expect_next<StreamEvent>(receiver).change, StreamChange::ended);
  }
}

TEST_P(Conformance, ADeclinedStreamIsDroppedAndHoldsNothingUp) {
  FRAMEWIRE_NEEDS(replies);
  auto [receiver, sender] = connect(
      {.admit = [](const StreamInfo& stream, StreamIntake&) { return stream.name != "unwanted"; }});
  Stream unwanted =
      must(sender.add_stream({.name = "unwanted", .format = RawFormat{10}, .depth = 1}));
  Stream wanted = must(sender.add_stream({.name = "wanted", .format = RawFormat{10}}));
  for (std::uint64_t sequence = 0; sequence < 5; ++sequence) send_filled(unwanted, sequence);
  send_filled(wanted, 0);

  EXPECT_EQ(expect_next<StreamEvent>(receiver).stream->name, "wanted");
  expect_payload(receiver, 0);
  EXPECT_EQ(await<StreamDeclined>(sender).stream, unwanted.id());
  must(sender.flush(kPatience));
  EXPECT_EQ(stream_status(sender.status(), "unwanted").dropped.declined, 5U);
  EXPECT_TRUE(contains(stream_status(receiver.status(), "unwanted").declined, "application"));
}

TEST_P(Conformance, TwoSendersWithOneStreamNameAreTwoStreamsAndGetTheirOwnTally) {
  auto [receiver, first] = connect();
  Sender second = open_sender(receiver.listening_urls().at(0));
  Stream one = must(first.add_stream({.name = "cam1", .format = RawFormat{100}}));
  send_filled(one, 0);
  const StreamRef from_first = expect_payload(receiver, 0).stream;
  Stream two = must(second.add_stream({.name = "cam1", .format = RawFormat{100}}));
  send_filled(two, 0);
  const StreamRef from_second = expect_payload(receiver, 0).stream;
  EXPECT_NE(from_first->id, from_second->id);
  if (!has(Feature::replies)) return;

  std::vector<std::byte> tally(kMaxMessageBytes);
  fill(tally, 1);
  must(receiver.send_message(from_first->sender, tally));
  must(receiver.send_message(from_second->sender, std::span(tally).first(1)));
  EXPECT_EQ(await<Message>(first).bytes, tally);
  EXPECT_EQ(await<Message>(second).bytes.size(), 1U);
}

TEST_P(Conformance, AListeningSenderServesEveryReceiverThatDials) {
  FRAMEWIRE_NEEDS(roles);
  Sender sender = open_sender("", {.to = {with_option(GetParam().listen_url(), "role=listen")}});
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  send_filled(stream, 0);

  std::string url = sender.listening_urls().at(0);
  url = dial_url(url.replace(url.find("role=listen"), 11, "role=connect"));
  Receiver early = open_receiver({.from = {url}});
  expect_payload(early, 0);
  await_state(sender, ConnectionState::connected);
  Receiver late = open_receiver({.from = {url}});
  await_state(sender, ConnectionState::connected);
  send_filled(stream, 1);
  expect_payload(early, 1);
  expect_payload(late, 1);
  EXPECT_EQ(stream_status(late.status(), "cam").dropped.total(), 0U);
}

TEST_P(Conformance, AStreamThatWaitsReturnsFullAndLosesNothing) {
  FRAMEWIRE_NEEDS(grants);
  auto [receiver, sender] = connect({.intake = {.depth = 2}});
  Stream stream = must(sender.add_stream({.name = "raw", .format = RawFormat{50000}, .depth = 3}));
  for (std::uint64_t sequence = 0; sequence < 5; ++sequence) send_filled(stream, sequence);
  EXPECT_EQ(stream.queue_level().queued, 3U);
  EXPECT_EQ(stream.queue_level().depth, 3U);

  Buffer buffer = must(stream.loan(kPatience));
  fill(buffer.bytes(), 5);
  EXPECT_TRUE(fails_with(stream.send(std::move(buffer)), Errc::full, "queue"));
  EXPECT_TRUE(fails_with(stream.flush({}), Errc::timed_out, "raw"));
  for (std::uint64_t sequence = 0; sequence < 5; ++sequence) expect_payload(receiver, sequence);
  // NOLINTNEXTLINE(bugprone-use-after-move): a send that fails leaves the buffer where it is.
  must(stream.send(std::move(buffer), {.timeout = kPatience}));
  expect_payload(receiver, 5);
}

TEST_P(Conformance, AStreamThatDropsNeitherWaitsForAStuckReceiverNorDelaysAnother) {
  FRAMEWIRE_NEEDS(grants);
  constexpr std::uint64_t kCount = 20;
  auto [quick, sender] = connect();
  Receiver stuck = open_receiver({.intake = {.depth = 1}});
  const PeerId stuck_peer = must(sender.add_destination(dial_url(stuck.listening_urls().at(0))));
  must(sender.wait_connected(kPatience));
  Stream stream = must(sender.add_stream({.name = "raw",
                                          .format = RawFormat{50000},
                                          .slow_receiver = SlowReceiver::drop,
                                          .depth = 3}));
  for (std::uint64_t sequence = 0; sequence < kCount; ++sequence) {
    Buffer buffer = must(stream.loan());
    fill(buffer.bytes(), sequence);
    must(stream.send(std::move(buffer)));
    expect_payload(quick, sequence);
    // The first reaches both, and fills the stuck one.
    for (int count = sequence == 0 ? 2 : 1; count > 0; --count) {
      await<Completion>(sender, [](auto& one) { return one.outcome == Outcome::delivered; });
    }
  }

  expect_payload(stuck, 0);
  const auto gap = expect_next<Gap>(stuck);
  EXPECT_EQ(gap.first_sequence, 1U);
  EXPECT_EQ(gap.count, kCount - 4);
  EXPECT_EQ(gap.reason, DropReason::slow_receiver);
  for (auto sequence = kCount - 3; sequence < kCount; ++sequence) expect_payload(stuck, sequence);
  EXPECT_EQ(stream_status(sender.status(), "raw", stuck_peer).dropped.slow_receiver, kCount - 4);
}

TEST_P(Conformance, AudioDoesNotWaitForAFrameThatIsHalfSent) {
  FRAMEWIRE_NEEDS(slices);
  auto [receiver, sender] = connect({.intake = {.slices = true}});
  Stream video = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  Stream audio = must(sender.add_stream({.name = "mic", .format = AudioFormat{}}));
  SlicedFrame frame = must(video.send_sliced(must(video.loan())));
  must(frame.release(180));
  await<Slice>(receiver);
  send_filled(audio, 0);
  EXPECT_EQ(expect_payload(receiver, 0).stream->name, "mic");
}

TEST_P(Conformance, EventsComeByDescriptorAndByCallback) {
  const auto is_readable = [](int descriptor, int timeout_ms) {
    pollfd entry{descriptor, POLLIN, 0};
    return ::poll(&entry, 1, timeout_ms) == 1;
  };
  std::promise<Completion> completed;
  Receiver receiver = open_receiver();
  EXPECT_FALSE(is_readable(receiver.event_descriptor(), 0));
  Sender sender = open_sender(receiver.listening_urls().at(0), {.on_event = [&](SenderEvent event) {
                                if (auto* completion = std::get_if<Completion>(&event))
                                  completed.set_value(*completion);
                              }});
  Stream stream = must(sender.add_stream({.name = "raw", .format = RawFormat{10}}));
  send_filled(stream, 0);

  for (int event = 0; event < 3; ++event) {
    ASSERT_TRUE(is_readable(receiver.event_descriptor(), 60000));
    ASSERT_TRUE(receiver.next());
  }
  EXPECT_FALSE(is_readable(receiver.event_descriptor(), 0));
  EXPECT_EQ(completed.get_future().get().outcome, arrived());
}

}  // namespace
}  // namespace framewire::test
