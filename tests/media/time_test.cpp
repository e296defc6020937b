#include "framewire/clock.hpp"
#include "framewire/frame_time.hpp"
#include "media/random.hpp"
#include "media/tai.hpp"
#include "support/results.hpp"

namespace framewire::test::media {
namespace {

using namespace std::chrono_literals;

constexpr Rational kNtsc60{60000, 1001};
constexpr Timestamp kToday{1'800'000'000s};

TEST(FrameTime, IsExactAtNtscRates) {
  EXPECT_EQ(frame_offset(kNtsc60, 1), 16'683'334ns);
  EXPECT_EQ(frame_offset(kNtsc60, -1), -16'683'333ns);
  EXPECT_EQ(frame_offset(kNtsc60, 60000 * 1'000'000LL), 1001s * 1'000'000);
}

TEST(FrameTime, AFrameStartsAtItsOwnTimeAndNoEarlier) {
  Random random(1);
  for (int round = 0; round < 10000; ++round) {
    const Rational rate{random.between(1000, 240000), random.between(1, 1001)};
    const std::int64_t frame = std::int64_t{random.between(0, UINT32_MAX)} - INT32_MAX;
    ASSERT_EQ(frame_at(rate, frame_time(rate, frame)), frame);
    ASSERT_EQ(frame_at(rate, frame_time(rate, frame) - 1ns), frame - 1);
  }
}

TEST(FrameTime, SaturatesAndTakesAnUnknownRate) {
  EXPECT_EQ(frame_offset({1, UINT32_MAX}, INT64_MAX), Duration::max());
  EXPECT_EQ(first_sample({1, UINT32_MAX}, UINT32_MAX, INT64_MIN), INT64_MIN);
  EXPECT_EQ(frame_offset({}, 5), 0ns);
  EXPECT_EQ(frame_at({1, 0}, 5s), 0);
  EXPECT_EQ(samples_in_frame({}, 48000, 5), 0U);
}

TEST(SampleCounts, FollowTheUsualCadence) {
  std::vector<std::uint32_t> counts(5);
  for (int frame = 0; frame < 5; ++frame) {
    counts[frame] = samples_in_frame({30000, 1001}, 48000, frame);
  }
  EXPECT_EQ(counts, (std::vector<std::uint32_t>{1602, 1601, 1602, 1601, 1602}));
}

TEST(SampleCounts, DoNotDriftOverADay) {
  constexpr std::int64_t kPeriodsOf1001Seconds = 87;
  const std::int64_t start = frame_at(kNtsc60, kToday);
  for (const std::uint32_t sample_rate : {44100U, 48000U}) {
    std::int64_t total = 0;
    for (std::int64_t frame = 0; frame < 60000 * kPeriodsOf1001Seconds; ++frame) {
      total += samples_in_frame(kNtsc60, sample_rate, start + frame);
    }
    EXPECT_EQ(total, kPeriodsOf1001Seconds * 1001 * sample_rate);
  }
}

TEST(Clock, HostsAgreeWhetherOrNotTheirKernelsKnowTheOffset) {
  const Duration utc = kToday.time_since_epoch();
  for (const Duration offset : {0s, 1s, 37s}) {
    const detail::TaiReading reading = detail::tai_from(utc + offset, utc);
    EXPECT_EQ(reading.time, kToday + 37s);
    EXPECT_EQ(reading.source, offset == 37s ? ClockSource::kernel_tai : ClockSource::system_utc);
  }
  EXPECT_EQ(detail::tai_from(utc + 38s, utc).time, kToday + 38s);
}

TEST(Clock, LeadsTheSystemsUtcByTheLeapSeconds) {
  const Duration before = std::chrono::system_clock::now().time_since_epoch();
  const Duration tai = Clock().now().time_since_epoch();
  const Duration after = std::chrono::system_clock::now().time_since_epoch();
  EXPECT_GE(tai, before + 37s);
  EXPECT_LE(tai, after + 37s);
  EXPECT_NE(Clock().source(), ClockSource::house);
}

TEST(Clock, AHouseClockTakesTheHostsPlace) {
  const Clock clock([] { return kToday; });
  EXPECT_EQ(clock.now(), kToday);
  EXPECT_EQ(clock.source(), ClockSource::house);
  const Instant before = std::chrono::steady_clock::now();
  const Instant due = clock.instant_of(kToday + 1h);
  EXPECT_GE(due, before + 1h);
  EXPECT_LE(due, std::chrono::steady_clock::now() + 1h);
}

struct PacerOnAHouseClock : testing::Test {
  Timestamp now = kToday + 1ms;
  Pacer pacer = must(Pacer::create({.rate = kNtsc60, .clock = Clock([this] { return now; })}));
};

TEST_F(PacerOnAHouseClock, DoesNotDriftHoweverLateItsCallerWakes) {
  Random random(2);
  const Tick first = pacer.next();
  Tick tick = first;
  for (int frame = 0; frame < 60000; ++frame) {
    now = std::max(now, tick.timestamp + 1us * random.between(0, 40000));
    tick = pacer.next();
    ASSERT_EQ(tick.skipped, 0);
  }
  EXPECT_EQ(tick.timestamp - first.timestamp, 1001s);
  EXPECT_EQ(tick.timestamp, frame_time(kNtsc60, tick.frame));
}

TEST_F(PacerOnAHouseClock, FollowsAClockThatIsSetAndSaysByHowMuch) {
  const Tick first = pacer.next();
  now += 1001s;
  EXPECT_EQ(pacer.next().skipped, 59999);
  now -= 1001s;
  const Tick back = pacer.next();
  EXPECT_EQ(back.skipped, -60001);
  EXPECT_EQ(back.frame, first.frame);
}

TEST(Pacer, WaitNeverReturnsEarly) {
  Pacer pacer = must(Pacer::create({.rate = {500, 1}}));
  for (int frame = 0; frame < 5; ++frame) {
    const Tick tick = pacer.wait();
    EXPECT_GE(Clock().now(), tick.timestamp);
  }
}

TEST(Pacer, NeedsARate) {
  EXPECT_TRUE(fails_with(Pacer::create({}), Errc::invalid_argument, "rate"));
}

}  // namespace
}  // namespace framewire::test::media
