#include "receiver/delay_line.hpp"

#include <gtest/gtest.h>

#include "media/events.hpp"

namespace framewire::test::media {
namespace {

using namespace std::chrono_literals;

struct DelayLine : testing::Test {
  /// How long a payload waits, when it is alone in the line.
  Duration wait_of(Duration timestamp, Duration arrival) {
    const Instant now(1h + arrival);
    push(make_arrival(stream, 0, Timestamp(timestamp)), now);
    const Instant due = line.next_deadline().value();
    EXPECT_FALSE(line.pop(due - 1ns));
    EXPECT_TRUE(line.pop(due));
    return due - now;
  }

  void push(ReceiverEvent event, Instant now) { line.push({std::move(event), {}, {}}, now); }

  detail::DelayLine line{15ms};
  StreamRef stream = make_stream(1, "video", RawFormat{4});
};

TEST_F(DelayLine, JitteryPayloadsLeaveAtThePaceOfTheirTimestamps) {
  Random random(1);
  for (int frame = 0; frame < 1000; ++frame) {
    const Duration jitter = frame % 50 == 0 ? 0us : 1us * random.between(0, 15000);
    ASSERT_EQ(jitter + wait_of(frame * 20ms, frame * 20ms + jitter), 15ms) << frame;
  }
}

TEST_F(DelayLine, APayloadThatIsLaterThanTheDelayLeavesAtOnce) {
  wait_of(0ms, 0ms);
  EXPECT_EQ(wait_of(20ms, 50ms), 0ms);
}

TEST_F(DelayLine, FollowsASenderWhoseClockDrifts) {
  for (int frame = 0; frame < 10000; ++frame) {
    ASSERT_GT(wait_of(frame * 20ms, frame * 20'004us), 14ms) << frame;
  }
}

TEST_F(DelayLine, NoJumpOfTimestampsHoldsAPayloadLongerOrEndsTheSmoothing) {
  Duration arrival{};
  for (const Duration timestamp :
       {Duration(1h), Duration(9h), Duration(2h), Duration::min(), Duration::max()}) {
    EXPECT_EQ(wait_of(timestamp, arrival += 20ms), 15ms);
  }
}

TEST_F(DelayLine, EventsKeepTheirPlaceButDoNotHoldOtherSendersUp) {
  const Instant now(1h);
  push(make_arrival(stream, 0, {}), now);
  push(Gap{stream, 1, 1}, now);
  push(StreamEvent{stream, StreamChange::ended}, now);
  push(ConnectionEvent{PeerId{1}, ConnectionState::finished}, now);
  push(StreamEvent{make_stream(2, "next", RawFormat{4})}, now);
  push(ConnectionEvent{PeerId{2}, ConnectionState::connected}, now);
  EXPECT_EQ(std::get<ConnectionEvent>(line.pop(now).value().event).peer, PeerId{2});
  EXPECT_FALSE(line.pop(now));
  std::vector<std::size_t> kinds;
  while (const auto event = line.pop(now + 15ms)) kinds.push_back(event->event.index());
  EXPECT_EQ(kinds, (std::vector<std::size_t>{0, 2, 3, 4, 3}));
}

TEST_F(DelayLine, ASuccessorsStreamBeginsAfterTheOneThatItReplaces) {
  const Instant now(1h);
  push(make_arrival(stream, 0, {}), now);
  push(StreamEvent{stream, StreamChange::superseded}, now);
  push(StreamEvent{make_stream(2, "video", RawFormat{4}, 2, 1)}, now);
  EXPECT_FALSE(line.pop(now));
  EXPECT_TRUE(line.pop(now + 15ms));
  for (const StreamChange change : {StreamChange::superseded, StreamChange::added}) {
    EXPECT_EQ(std::get<StreamEvent>(line.pop(now + 15ms).value().event).change, change);
  }
}

}  // namespace
}  // namespace framewire::test::media
