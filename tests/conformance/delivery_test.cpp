// Promises 1, 2 and 9: what is sent arrives whole and in order, and completes exactly once.

#include <map>

#include "conformance/conformance.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

TEST_P(Conformance, VideoArrivesWholeWithItsLabelsInEveryMode) {
  FRAMEWIRE_NEEDS(labels);
  auto [receiver, sender] = connect();
  for (const auto mode : {TransferMode::automatic, TransferMode::placed, TransferMode::packets}) {
    Stream stream = must(sender.add_stream(
        {.name = "cam", .format = frame_format(), .attributes = {{"room", "é"}}, .mode = mode}));
    std::array<std::byte, kMaxMetadataBytes> metadata{};
    for (std::uint64_t sequence = 0; sequence < 3; ++sequence) {
      fill(metadata, sequence + 100);
      const Timestamp timestamp(Duration(-5) + sequence * 1h);
      send_filled(stream, sequence, {.timestamp = timestamp, .metadata = metadata, .context = 42});

      const Arrival arrival = expect_payload(receiver, sequence);
      EXPECT_EQ(arrival.payload.bytes().size(), 576000U);
      EXPECT_EQ(arrival.timestamp, timestamp);
      EXPECT_EQ(arrival.metadata.bytes().size(), kMaxMetadataBytes);
      EXPECT_TRUE(matches(arrival.metadata.bytes(), sequence + 100));
      EXPECT_EQ(arrival.stream->name, "cam");
      EXPECT_TRUE(arrival.stream->format == Format(frame_format()));
      EXPECT_EQ(arrival.stream->attributes.at("room"), "é");

      const auto completion = expect_next<Completion>(sender);
      EXPECT_EQ(completion.outcome, Outcome::delivered);
      EXPECT_EQ(completion.sequence, sequence);
      EXPECT_EQ(completion.context, 42U);
    }
  }
  sender.close();
  EXPECT_FALSE(sender.next());
}

TEST_P(Conformance, PayloadsOfEverySizeKeepTheirOrder) {
  std::vector<std::uint64_t> sizes{0,    1,     300000, 63,    512,   900,   4096,   4097,
                                   8900, 16384, 16385,  65400, 65536, 65537, 262145, 2};
  if (!has(Feature::empty_payloads)) std::erase(sizes, 0);
  auto [receiver, sender] = connect();
  for (const auto mode :
       modes({TransferMode::automatic, TransferMode::placed, TransferMode::packets})) {
    Stream stream = must(
        sender.add_stream({.name = "raw", .format = RawFormat{300000}, .depth = 16, .mode = mode}));
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      send_filled(stream, index, {}, sizes[index]);
    }
    for (std::size_t index = 0; index < sizes.size(); ++index) {
      EXPECT_EQ(expect_payload(receiver, index).payload.size_bytes(), sizes[index]);
    }
  }
}

TEST_P(Conformance, AStreamMayHaveNothingButEmptyPayloads) {
  FRAMEWIRE_NEEDS(empty_payloads);
  auto [receiver, sender] = connect();
  Stream stream = must(sender.add_stream({.name = "ticks", .format = RawFormat{0}}));
  send_filled(stream, 0);
  EXPECT_EQ(expect_payload(receiver, 0).payload.size_bytes(), 0U);
}

TEST_P(Conformance, ManyStreamsShareAConnectionAndBothEndsCountAlike) {
  constexpr std::uint64_t kRounds = 40;
  auto [receiver, sender] = connect();
  std::vector<Stream> streams;
  streams.push_back(must(sender.add_stream({.name = "audio", .format = AudioFormat{}})));
  streams.push_back(
      must(sender.add_stream({.name = "anc", .format = AncillaryFormat{.max_bytes = 600}})));
  const Format coded = CompressedFormat{.media_type = "video/jxsv", .max_bytes = 70000};
  streams.push_back(must(sender.add_stream(
      {.name = "third", .format = has(Feature::any_format) ? coded : small_format(600)})));

  std::map<std::string, std::uint64_t> next;
  for (std::uint64_t round = 0; round < kRounds; ++round) {
    for (Stream& stream : streams) send_filled(stream, round, {}, 12 * (round + 1));
    for (std::size_t count = 0; count < streams.size(); ++count) {
      const auto arrival = await<Arrival>(receiver);
      EXPECT_EQ(arrival.sequence, next[arrival.stream->name]++);
      EXPECT_TRUE(matches(arrival.payload, arrival.sequence));
    }
  }
  must(sender.flush(kPatience));
  for (const bool at_sender : {true, false}) {
    const Status status = at_sender ? sender.status() : receiver.status();
    ASSERT_EQ(status.streams.size(), 3U);
    for (const StreamStatus& stream : status.streams) {
      if (at_sender && !has(Feature::confirmation)) {
        EXPECT_EQ(stream.unconfirmed, kRounds);
        EXPECT_EQ(stream.delivered + stream.dropped.total() + stream.queued, 0U);
        continue;
      }
      EXPECT_EQ(stream.delivered, kRounds);
      EXPECT_EQ(stream.bytes, 12 * kRounds * (kRounds + 1) / 2);
      EXPECT_EQ(stream.late + stream.dropped.total() + stream.unconfirmed + stream.queued, 0U);
      EXPECT_LE(stream.latency.p50, stream.latency.p99);
      EXPECT_GT(stream.latency.max, Duration{});
    }
  }
}

TEST_P(Conformance, MoreSmallPayloadsThanTheWindowHoldsAllArrive) {
  auto [receiver, sender] = connect({.intake = {.depth = 700}});
  Stream stream = must(sender.add_stream({.name = "raw", .format = RawFormat{100}, .depth = 700}));
  for (std::uint64_t sequence = 0; sequence < 700; ++sequence) send_filled(stream, sequence);
  must(stream.flush(kPatience));
  for (std::uint64_t sequence = 0; sequence < 700; ++sequence) expect_payload(receiver, sequence);
}

TEST_P(Conformance, AMissedDeadlineMakesAPayloadLateButDeliversIt) {
  FRAMEWIRE_NEEDS(confirmation);
  auto [receiver, sender] = connect();
  Stream stream = must(sender.add_stream({.name = "raw", .format = RawFormat{1000}}));
  send_filled(stream, 0, {.deadline = 0ns});
  send_filled(stream, 1, {.deadline = 1h});

  const Duration late_by = expect_payload(receiver, 0).late_by;
  EXPECT_EQ(expect_payload(receiver, 1).late_by, Duration{});
  const auto late = expect_next<Completion>(sender);
  EXPECT_EQ(late.outcome, Outcome::late);
  EXPECT_GT(late.late_by, Duration{});
  EXPECT_EQ(late.late_by, late_by);
  EXPECT_EQ(expect_next<Completion>(sender).outcome, Outcome::delivered);
  for (const Status& status : {sender.status(), receiver.status()}) {
    EXPECT_EQ(stream_status(status, "raw").delivered, 2U);
    EXPECT_EQ(stream_status(status, "raw").late, 1U);
  }
}

TEST_P(Conformance, AStreamThatDropsLatePayloadsNamesTheGap) {
  FRAMEWIRE_NEEDS(continuity);
  auto [receiver, sender] = connect();
  Stream stream =
      must(sender.add_stream({.name = "raw", .format = RawFormat{1000}, .drop_late = true}));
  send_filled(stream, 0);
  expect_payload(receiver, 0);
  send_filled(stream, 1, {.deadline = 0ns});
  send_filled(stream, 2);

  const auto gap = expect_next<Gap>(receiver);
  EXPECT_EQ(gap.first_sequence, 1U);
  EXPECT_EQ(gap.count, 1U);
  EXPECT_EQ(gap.reason, DropReason::deadline);
  expect_payload(receiver, 2);
  const auto dropped = await<Completion>(sender, [](auto& one) { return one.sequence == 1; });
  EXPECT_EQ(dropped.outcome, Outcome::dropped);
  EXPECT_EQ(dropped.reason, DropReason::deadline);
}

TEST_P(Conformance, ASizeThatContradictsTheFormatIsRefusedWithBothSizes) {
  auto [receiver, sender] = connect();
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  Buffer buffer = must(stream.loan());
  fill(buffer.bytes(), 0);
  ASSERT_TRUE(buffer.resize(575999));
  Payload payload(std::move(buffer));
  const auto refused = stream.send(payload.share());
  EXPECT_TRUE(fails_with(refused, Errc::invalid_argument, "575999"));
  EXPECT_TRUE(fails_with(refused, Errc::invalid_argument, "576000"));

  // 2^32 bytes too many, which a 32-bit sum would take for the right size.
  std::vector<Segment> segments(8192, payload.bytes().first(524288));
  segments.insert(segments.end(), {payload.bytes(), payload.bytes().first(1)});
  EXPECT_TRUE(fails_with(stream.send(segments, nullptr), Errc::invalid_argument, "4295543296"));

  EXPECT_EQ(send_filled(stream, 0), 0U);
  expect_payload(receiver, 0);
}

TEST_P(Conformance, SlicesShowTheLinesThatHaveLandedInEveryPlane) {
  FRAMEWIRE_NEEDS(slices);
  const VideoFormat format = video_format("320x180p60 yuv420p10");
  auto [receiver, sender] = connect({.intake = {.slices = true}});
  for (const auto mode : {TransferMode::automatic, TransferMode::packets}) {
    Stream stream = must(sender.add_stream({.name = "cam", .format = format, .mode = mode}));
    SlicedFrame frame = must(stream.send_sliced(must(stream.loan())));
    fill(frame.bytes(), 0);
    for (const std::uint32_t lines : {2U, 90U, 178U}) {
      must(frame.release(lines));
      const auto slice = await<Slice>(receiver);
      EXPECT_EQ(slice.lines, lines);
      const FrameLayout layout = format.layout();
      for (const PlaneLayout& plane : std::span(layout.planes).first(layout.plane_count)) {
        const std::uint64_t bytes = plane.stride_bytes * (lines * plane.rows / format.height);
        EXPECT_TRUE(matches(slice.payload.bytes().subspan(plane.offset_bytes, bytes), 0,
                            plane.offset_bytes));
      }
    }
    must(frame.release(format.height));
    expect_payload(receiver, 0);
  }
}

TEST_P(Conformance, AnAbandonedFrameIsReportedAndNeverPassedOffAsWhole) {
  FRAMEWIRE_NEEDS(slices);
  auto [receiver, sender] = connect({.intake = {.slices = true}});
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  {
    SlicedFrame frame = must(stream.send_sliced(must(stream.loan())));
    must(frame.release(100));
    await<Slice>(receiver);
  }
  send_filled(stream, 1);

  const auto gap = expect_next<Gap>(receiver);
  EXPECT_EQ(gap.first_sequence, 0U);
  EXPECT_EQ(gap.reason, DropReason::abandoned);
  expect_payload(receiver, 1);
  const auto completion = expect_next<Completion>(sender);
  EXPECT_EQ(completion.outcome, Outcome::dropped);
  EXPECT_EQ(completion.reason, DropReason::abandoned);
}

}  // namespace
}  // namespace framewire::test
