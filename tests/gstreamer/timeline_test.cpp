#include "source/timeline.hpp"

#include <gtest/gtest.h>

namespace framewire::gst {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPeriod = 20ms;
constexpr Duration kSendersClock = 500'000h;

class Timelines : public testing::Test {
 protected:
  static Landing landing(Duration stamped, Duration arrived, std::uint64_t stream = 1) {
    return {.stream = StreamId{stream},
            .timestamp = Timestamp(kSendersClock + stamped),
            .duration = kPeriod,
            .arrived = arrived};
  }

  static Duration place(Timeline& timeline, const Landing& landing) {
    return timeline.place(landing).running_time;
  }

  /// Fifty frames from the second on, each `late`; returns how far the last was moved.
  static Duration shift_after_late_second(Timeline& timeline, Duration late, bool held_up = false) {
    place(timeline, landing(0s, 0s));
    Duration shift{};
    for (int frame = 1; frame <= 50; ++frame) {
      Landing next = landing(frame * kPeriod, frame * kPeriod + late);
      next.held_up = held_up;
      shift = place(timeline, next) - frame * kPeriod;
    }
    return shift;
  }

  Anchors anchors;
  Timeline video{anchors, 50ms, true};
  Timeline audio{anchors, 50ms, true};
  Timeline exact{anchors, 50ms, false};
};

TEST_F(Timelines, KeepSpacingAndStepThroughJitter) {
  EXPECT_EQ(place(video, landing(0ms, 1s)), 1s);
  EXPECT_EQ(place(audio, landing(5ms, 1030ms, 2)), 1005ms);
  EXPECT_EQ(place(video, landing(20ms, 1300ms)), 1020ms);
  EXPECT_FALSE(video.place(landing(40ms, 1301ms)).discontinuous);
}

TEST_F(Timelines, MoveTogetherWhenPayloadsStayLate) {
  place(audio, landing(0s, 0s, 2));
  EXPECT_EQ(shift_after_late_second(video, 300ms), 300ms);
  const Placement next = audio.place(landing(1s, 1300ms, 2));
  EXPECT_EQ(next.running_time, 1300ms);
  EXPECT_TRUE(next.discontinuous);
}

TEST_F(Timelines, DoNotMoveForLatenessWithinTheLatency) {
  EXPECT_EQ(shift_after_late_second(video, 50ms), 0s);
}

TEST_F(Timelines, DoNotMoveWhenThePipelineItselfIsSlow) {
  EXPECT_EQ(shift_after_late_second(video, 300ms, true), 0s);
}

TEST_F(Timelines, DoNotMoveWithoutResync) {
  EXPECT_EQ(shift_after_late_second(exact, 300ms), 0s);
  EXPECT_EQ(place(exact, landing(1h, 2s)), 1h);
}

TEST_F(Timelines, ReturnToThePresentWhenALiveSenderHasRunAhead) {
  place(video, landing(0s, 0s));
  Landing after_pause = landing(3s, 100ms);
  after_pause.after_gap = true;
  EXPECT_EQ(place(video, after_pause), 100ms);
}

TEST_F(Timelines, CarryOnInStepWhenTheSendersClockIsSet) {
  place(video, landing(0s, 0s));
  place(audio, landing(0s, 0s, 2));
  Duration arrived{};
  for (const Duration stamped : {Duration(-1h), Duration(1h)}) {
    arrived += 100ms;
    EXPECT_EQ(place(video, landing(stamped, arrived)), arrived);
    EXPECT_EQ(place(audio, landing(stamped + 3ms, arrived + 9ms, 2)), arrived + 3ms);
  }
}

TEST_F(Timelines, PutANewSenderAfterAllThatCameBefore) {
  place(exact, landing(0s, 0s));
  place(exact, landing(60s, 1s));
  Landing next = landing(0s, 2s, 2);
  next.origin.first = PeerId{2};
  EXPECT_EQ(place(exact, next), 60s + kPeriod);
}

TEST_F(Timelines, GiveUnstampedPayloadsTheirTimeOfArrival) {
  for (const Duration arrived : {1s, 2s, 3s})
    EXPECT_EQ(place(video, landing(0s, arrived)), arrived);
}

TEST_F(Timelines, NeverGoBackWhateverThePeerSays) {
  Duration last{};
  for (int round = 0; round < 12; ++round) {
    const Timestamp stamp = round % 2 == 0 ? Timestamp::min() : Timestamp::max();
    const Duration placed = place(exact, {.timestamp = stamp, .duration = kPeriod});
    EXPECT_GE(placed, std::exchange(last, placed));
  }
}

}  // namespace
}  // namespace framewire::gst
