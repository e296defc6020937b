#include "framewire/timeline.hpp"

#include <gtest/gtest.h>

#include <array>
#include <map>
#include <utility>

#include "media/random.hpp"

namespace framewire::test::media {
namespace {

using namespace std::chrono_literals;

constexpr Instant kSwitchedOn{1h};
constexpr Timestamp kPresent{1'800'000'000s};

/// A run of a sender with 20 ms of "video" and 5 ms of "audio" to a payload.
struct SenderRun {
  std::uint64_t origin = 1;
  Timestamp epoch = kPresent;
  Instant start = kSwitchedOn;
  Duration length = 10s;
  double drift = 0;
  std::uint32_t jitter_us = 0;
  Duration audio_lag{};

  /// When its clock read `timestamp`.
  [[nodiscard]] Instant true_time(Timestamp timestamp) const {
    return start + std::chrono::round<Duration>((timestamp - epoch) / (1 + drift));
  }
};

/// The payloads of these runs, in the order in which they come.
std::vector<TimelineArrival> arrivals_of(std::initializer_list<SenderRun> runs, Random& random) {
  std::multimap<Instant, TimelineArrival> all;
  for (const auto& [name, length] : {std::pair("video", 20ms), std::pair("audio", 5ms)}) {
    Instant last{};
    for (const SenderRun& run : runs) {
      const Duration lag = length == 5ms ? run.audio_lag : 0ms;
      for (Timestamp time = run.epoch; time - run.epoch < run.length; time += length) {
        last = std::max(last, run.true_time(time) + lag + 1us * random.between(0, run.jitter_us));
        all.emplace(last, TimelineArrival{name, run.origin, time, length, last});
      }
    }
  }
  std::vector<TimelineArrival> ordered;
  ordered.reserve(all.size());
  for (const auto& [at, arrival] : all) ordered.push_back(arrival);
  return ordered;
}

TEST(Timeline, FollowsDriftThroughJitterWithoutAStep) {
  for (std::uint64_t seed = 0; seed < 12; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const SenderRun run{.epoch = Timestamp(Duration(random.next() / 4)),
                        .length = 120s,
                        .drift = (random.between(0, 2000) - 1000.0) * 1e-6,
                        .jitter_us = random.between(0, 15'000),
                        .audio_lag = 1ms * random.between(0, 30)};
    Timeline timeline;
    std::map<std::string_view, Instant> last;
    for (const TimelineArrival& arrival : arrivals_of({run}, random)) {
      const Placement placed = timeline.place(arrival);
      ASSERT_EQ(placed.discontinuity, !last.contains(arrival.stream));
      const Duration step = placed.time - std::exchange(last[arrival.stream], placed.time);
      ASSERT_TRUE(placed.discontinuity || abs(step - arrival.length) < 300us);
      if (arrival.arrived < kSwitchedOn + 60s) continue;
      ASSERT_LT(abs(placed.time - run.true_time(arrival.timestamp) - run.audio_lag), 5ms);
    }
    EXPECT_NEAR(timeline.drift("video"), run.drift, 30e-6);
    const ClockMapping mapping = timeline.mapping("audio").value();
    const Timestamp soon = mapping.source + 1s;
    EXPECT_LE(abs(mapping.source_time(mapping.local_time(soon)) - soon), 1ns);
    EXPECT_EQ(mapping.offset(), timeline.mapping("video")->offset());
  }
}

TEST(Timeline, ARestartMovesAllStreamsOnceThoughOneLagsBehind) {
  for (std::uint64_t seed = 0; seed < 200; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const SenderRun first{
        .length = 1s, .jitter_us = 3000, .audio_lag = 1ms * random.between(0, 80)};
    SenderRun second = first;
    second.start += 1s + 1ms * random.between(0, 500);
    second.origin = random.between(1, 2);
    second.epoch = std::array{kPresent, Timestamp(), kPresent + 48h}[random.between(0, 2)];
    Timeline timeline({.live = random.one_in(2), .slack = 100ms});
    std::map<std::string_view, std::vector<Duration>> offsets;
    for (const TimelineArrival& arrival : arrivals_of({first, second}, random)) {
      const Placement placed = timeline.place(arrival);
      const Duration offset = placed.time.time_since_epoch() - arrival.timestamp.time_since_epoch();
      if (placed.discontinuity) offsets[arrival.stream].push_back(offset);
      ASSERT_EQ(offset, offsets[arrival.stream].back());
      ASSERT_LT(abs(placed.lateness), 100ms);
    }
    ASSERT_EQ(offsets["video"].size(), 2U);
    ASSERT_EQ(offsets["video"], offsets["audio"]);
  }
}

TEST(Timeline, AStallAndItsBurstMoveNothing) {
  for (const Duration stall : {300ms, 3000ms, 30'000ms}) {
    Random random(1);
    Timeline timeline;
    const SenderRun run{.length = 45s};
    for (TimelineArrival arrival : arrivals_of({run}, random)) {
      const Duration into = arrival.arrived - (kSwitchedOn + 5s);
      if (into > 100ms && into < stall && stall > 10s) continue;  // The sender's queue was full.
      if (into > 0s && into < stall) arrival.arrived += stall - into;
      const Placement placed = timeline.place(arrival);
      ASSERT_EQ(placed.discontinuity, arrival.timestamp == kPresent);
      ASSERT_LT(abs(placed.time - run.true_time(arrival.timestamp)), 1ms);
    }
  }
}

TEST(Timeline, StepsOnceWhenTheDelayChangesForGood) {
  for (const Duration change : {-700ms, 700ms}) {
    Random random(1);
    Timeline timeline;
    int discontinuities = 0;
    Placement placed;
    for (TimelineArrival arrival : arrivals_of({{}}, random)) {
      if (arrival.timestamp >= kPresent + 5s) {
        arrival.timestamp -= std::min<Duration>(change, 0s);
        arrival.arrived += std::max<Duration>(change, 0s);
      }
      placed = timeline.place(arrival);
      discontinuities += placed.discontinuity ? 1 : 0;
    }
    EXPECT_EQ(discontinuities, 4);
    EXPECT_LT(abs(placed.lateness), 1ms);
  }
}

TEST(Timeline, LearnsNothingFromASenderThatIsHeldUp) {
  Timeline timeline;
  for (int frame = 0; frame < 500; ++frame) {
    const Placement placed = timeline.place(
        {"video", 1, kPresent + frame * 20ms, 20ms, kSwitchedOn + frame * 50ms, frame > 0});
    ASSERT_EQ(placed.time, kSwitchedOn + frame * 20ms);
  }
}

TEST(Timeline, ASenderThatMayRunAheadIsBroughtBackOnlyByALoss) {
  Timeline timeline({.may_run_ahead = true});
  TimelineArrival arrival{"video", 1, kPresent, 20ms, kSwitchedOn};
  for (int frame = 0; frame < 500; ++frame, arrival.timestamp += 20ms, arrival.arrived += 15ms) {
    ASSERT_EQ(timeline.place(arrival).time, kSwitchedOn + frame * 20ms);
  }
  arrival.after_loss = true;
  const Placement placed = timeline.place(arrival);
  EXPECT_TRUE(placed.discontinuity);
  EXPECT_EQ(placed.time, arrival.arrived);
}

TEST(Timeline, AFileAtFullSpeedKeepsItsSpacingAndItsNextRunFollowsOn) {
  Timeline timeline({.live = false});
  for (const Duration base : {0ms, 600'020ms}) {
    for (const Duration time : {0ms, 20ms, 70ms, 600'000ms}) {
      EXPECT_EQ(timeline.place({"video", 1, Timestamp(time), 20ms}).time, Instant(base + time));
    }
  }
}

TEST(Timeline, StreamsOfDifferentEpochsStartTogether) {
  for (const bool live : {false, true}) {
    Timeline timeline({.live = live});
    for (Duration time{}; time < 1s; time += 20ms) {
      const Instant now(live ? time : 0s);
      ASSERT_EQ(timeline.place({"bars", 1, kPresent + time, 20ms, now}).time, Instant(time));
      ASSERT_EQ(timeline.place({"wav", 1, Timestamp(time), 20ms, now}).time, Instant(time));
    }
    EXPECT_FALSE(timeline.mapping("bars")->agrees_with(*timeline.mapping("wav"), 24h));
    EXPECT_TRUE(timeline.mapping("wav")->agrees_with({Timestamp(5s), Instant(5001ms)}, 1ms));
    timeline.forget("wav");
    EXPECT_FALSE(timeline.mapping("wav"));
  }
}

TEST(Timeline, PayloadsWithoutTimestampsFollowEachOther) {
  Timeline timeline({.live = false});
  for (int count = 0; count < 50; ++count) {
    ASSERT_EQ(timeline.place({"video", 1, {}, 20ms}).time, Instant(count * 20ms));
    ASSERT_EQ(timeline.place({"audio", 1, {}, 5ms}).time, Instant(count * 5ms));
  }
}

TEST(Timeline, RecoversFromAnyTimestamps) {
  for (std::uint64_t seed = 0; seed < 100; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    const auto any = [&] {
      return std::array{Duration::min(), Duration::max(), Duration(random.next()),
                        Duration(1ms * random.between(0, 9000))}[random.between(0, 3)];
    };
    Timeline timeline;
    Instant now = kSwitchedOn;
    for (int count = 0; count < 200; ++count) {
      now += 1ms * random.between(0, 200);
      timeline.place({random.one_in(2) ? "video" : "audio", 1, Timestamp(any()), any(), now});
    }
    Placement placed;
    for (const TimelineArrival& arrival : arrivals_of({{.start = now, .length = 6s}}, random)) {
      placed = timeline.place(arrival);
    }
    ASSERT_LE(abs(placed.lateness), 100ms);
  }
}

}  // namespace
}  // namespace framewire::test::media
