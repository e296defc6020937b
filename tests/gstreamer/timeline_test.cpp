#include <gtest/gtest.h>

#include <utility>

#include "source/pipeline_timeline.hpp"

namespace framewire::gst {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPeriod = 20ms;
constexpr Duration kSendersClock = 500'000h;

class Timelines : public testing::Test {
 protected:
  static TimelineArrival payload(Duration stamped, Duration arrived, const char* stream = "video") {
    return {.stream = stream,
            .timestamp = Timestamp(kSendersClock + stamped),
            .length = kPeriod,
            .arrived = Instant(arrived)};
  }

  static Duration place(PipelineTimeline& timeline, const TimelineArrival& arrival) {
    return timeline.place(arrival).time.time_since_epoch();
  }

  /// Fifty frames from the second on, each `late`; returns how far the last was moved.
  static Duration shift_after_late_second(PipelineTimeline& timeline, Duration late,
                                          bool held_up = false) {
    place(timeline, payload(0s, 0s));
    Duration shift{};
    for (int frame = 1; frame <= 50; ++frame) {
      TimelineArrival next = payload(frame * kPeriod, frame * kPeriod + late);
      next.held_up = held_up;
      shift = place(timeline, next) - frame * kPeriod;
    }
    return shift;
  }

  PipelineTimeline live{50ms, true};
  PipelineTimeline exact{50ms, false};
};

TEST_F(Timelines, KeepSpacingAndStepThroughJitter) {
  EXPECT_EQ(place(live, payload(0ms, 1s)), 1s);
  EXPECT_EQ(place(live, payload(5ms, 1030ms, "audio")), 1005ms);
  EXPECT_EQ(place(live, payload(20ms, 1300ms)), 1020ms);
  EXPECT_FALSE(live.place(payload(40ms, 1301ms)).discontinuity);
}

TEST_F(Timelines, MoveTogetherWhenPayloadsStayLate) {
  place(live, payload(0s, 0s, "audio"));
  const Duration shift = shift_after_late_second(live, 300ms);
  EXPECT_LT(std::chrono::abs(shift - 300ms), 5ms);
  const Placement next = live.place(payload(1s, 1300ms, "audio"));
  EXPECT_EQ(next.time, Instant(1s + shift));
  EXPECT_TRUE(next.discontinuity);
}

TEST_F(Timelines, DoNotMoveForLatenessWellWithinTheLatency) {
  EXPECT_EQ(shift_after_late_second(live, 20ms), 0s);
}

TEST_F(Timelines, DoNotMoveWhenThePipelineItselfIsSlow) {
  EXPECT_EQ(shift_after_late_second(live, 300ms, true), 0s);
}

TEST_F(Timelines, DoNotMoveWithoutResync) {
  EXPECT_EQ(shift_after_late_second(exact, 300ms), 0s);
  EXPECT_EQ(place(exact, payload(7h, 2s)), 7h);
}

TEST_F(Timelines, ReturnToThePresentWhenALiveSenderHasRunAhead) {
  place(live, payload(0s, 0s));
  TimelineArrival after_pause = payload(3s, 100ms);
  after_pause.after_loss = true;
  EXPECT_EQ(place(live, after_pause), 100ms);
}

TEST_F(Timelines, CarryOnInStepWhenTheSendersClockIsSet) {
  place(live, payload(0s, 0s));
  place(live, payload(0s, 0s, "audio"));
  Duration arrived{};
  for (const Duration stamped : {Duration(-1h), Duration(1h)}) {
    arrived += 100ms;
    EXPECT_EQ(place(live, payload(stamped, arrived)), arrived);
    EXPECT_EQ(place(live, payload(stamped + 3ms, arrived + 9ms, "audio")), arrived + 3ms);
  }
}

TEST_F(Timelines, PutANewSenderAfterAllThatCameBefore) {
  place(exact, payload(0s, 0s));
  place(exact, payload(60s, 1s));
  TimelineArrival next = payload(0s, 2s);
  next.origin = 2;
  EXPECT_EQ(place(exact, next), 60s + kPeriod);
}

TEST_F(Timelines, GiveUnstampedPayloadsTheirTimeOfArrival) {
  for (const Duration arrived : {1s, 2s, 3s}) EXPECT_EQ(place(live, payload(0s, arrived)), arrived);
}

TEST_F(Timelines, KeepTheSpacingOfAFileThatComesAheadOfItsTimeAndPutTheNextAfterIt) {
  for (int frame = 0; frame < 1000; ++frame) {
    ASSERT_EQ(place(live, payload(frame * kPeriod, frame * 5ms)), frame * kPeriod);
  }
  TimelineArrival next = payload(0s, 6s);
  next.origin = 2;
  EXPECT_EQ(place(live, next), 1000 * kPeriod);
}

}  // namespace
}  // namespace framewire::gst
