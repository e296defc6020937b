#include <gtest/gtest.h>

#include "av/virtual_studio.hpp"
#include "support/results.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

struct FreeRunning : testing::TestWithParam<std::tuple<Rational, double>> {};

TEST_P(FreeRunning, KeepsLipSyncWithoutAClickWithinTwoFrames) {
  const auto [rate, drift] = GetParam();
  const Readings worst = run_camera({.rate = rate, .drift = drift, .jitter = 4ms}, 170s, 48000);
  EXPECT_GT(worst.pictures_timed, worst.pictures * 95 / 100);
  EXPECT_NEAR(static_cast<double>(worst.pictures), frame_at(rate, 169'500ms), 3);
  EXPECT_LT(worst.lip_sync, 5ms);
  EXPECT_LT(worst.sound_error, 1ms);
  EXPECT_LT(worst.lip_sync_of_one_picture, 10ms);
  EXPECT_LT(worst.click, 0.01);
  EXPECT_LT(worst.level_error, 0.01);
  EXPECT_LE(worst.delay_frames, 2);
  // A source of the same rate slips once in this time, and must not waver as it does.
  EXPECT_LE(worst.repeats, rate.denominator == 1001 ? (drift < 0 ? 2U : 0U) : 6000U);
}

INSTANTIATE_TEST_SUITE_P(Corrector, FreeRunning,
                         testing::Combine(testing::Values(Rational{25, 1}, Rational{50, 1},
                                                          Rational{60000, 1001}),
                                          testing::Values(-100e-6, 100e-6)));

TEST(CorrectorSound, IsConvertedFromAnotherRate) {
  const Readings worst = run_camera({.drift = 1e-3, .sample_rate = 44100}, 20s, 48000);
  EXPECT_GT(worst.pictures_timed, 900U);
  EXPECT_LT(worst.sound_error, 1ms);
  EXPECT_LT(worst.click, 0.01);
  EXPECT_LT(worst.level_error, 0.01);
}

struct Corrector : testing::Test {
  void open(av::CorrectorOptions options) {
    rate = options.rate;
    corrector = must(av::TimeBaseCorrector::create(std::move(options)));
  }

  void announce(const VirtualCamera& camera, StreamChange change) {
    for (const StreamRef& stream : camera.streams)
      corrector.push(StreamEvent{stream, change}, now());
  }

  [[nodiscard]] Instant now() const { return kStudioOpens + frame_offset(rate, frame); }

  std::span<const av::CorrectedSource> tick() {
    ++frame;
    for (VirtualCamera* camera : running) {
      camera->deliver(now(), [&](Arrival arrival, Instant at) {
        if (on_the_way(arrival, at)) corrector.push(std::move(arrival), at);
      });
    }
    return corrector.pull({.frame = frame, .due = now() + tick_jitter * (frame % 3)});
  }

  /// The first source after some time, which `meter` reads.
  const av::CorrectedSource& after(Duration time) {
    const Instant end = now() + time;
    while (true) {
      const av::CorrectedSource& out = tick()[0];
      if (!running.empty()) meter.read(*running[0], out, {.due = now()});
      if (now() >= end) return out;
    }
  }

  /// Expects a clean tone in step with the pictures.
  void expect_steady() {
    meter = Meter(48000);
    after(2s);
    EXPECT_GT(meter.worst.pictures_timed, 40U);
    EXPECT_LT(meter.worst.lip_sync_of_one_picture, frame_offset(rate, 1) / 2 + 3ms);
    EXPECT_LT(meter.worst.click, 0.01);
    EXPECT_LT(meter.worst.level_error, 0.01);
  }

  static bool is_silent(const av::CorrectedSource& out) {
    return std::ranges::count(out.sound, 0.0F) == std::ssize(out.sound);
  }

  Rational rate{30000, 1001};
  av::TimeBaseCorrector corrector = must(av::TimeBaseCorrector::create({.rate = rate}));
  std::int64_t frame = 0;
  Duration tick_jitter{};
  std::vector<VirtualCamera*> running;
  /// May change a payload, and loses it by returning false.
  std::function<bool(Arrival&, Instant&)> on_the_way = [](Arrival&, Instant&) { return true; };
  Meter meter{48000};
};

TEST_F(Corrector, EverySourceHasExactlyTheTicksSamplesWhateverItsEpoch) {
  VirtualCamera live({});
  VirtualCamera file({.rate = {25, 1}, .epoch = {}, .source = 2});
  const VirtualCamera mute({.source = 3});
  for (const VirtualCamera* camera : {&std::as_const(live), &std::as_const(file), &mute}) {
    announce(*camera, StreamChange::added);
  }
  running = {&live, &file};
  after(100ms);
  while (frame % 5 != 4) tick();
  for (const std::size_t samples : {1602, 1601, 1602, 1601, 1602}) {
    const auto sources = tick();
    ASSERT_EQ(sources.size(), 3U);
    for (const av::CorrectedSource& out : sources) {
      EXPECT_EQ(out.sound.size(), 2 * samples);
      EXPECT_EQ(is_silent(out), out.source == SourceId{3});
      EXPECT_EQ(out.picture.has_value(), out.source != SourceId{3});
    }
  }
}

TEST_F(Corrector, ASourceThatIsAwayIsSilentAndItsSuccessorIsTheSameSource) {
  VirtualCamera first({});
  running = {&first};
  after(1s);
  running = {};
  corrector.push(ConnectionEvent{PeerId{1}, ConnectionState::disconnected}, now());
  const av::CorrectedSource& away = after(1s);
  EXPECT_TRUE(away.away && away.repeat && is_silent(away));
  EXPECT_EQ(first.pictures_held(), 1);

  VirtualCamera second({.rate = {25, 1}, .epoch = {}, .start = now(), .sender = 2});
  announce(first, StreamChange::superseded);
  announce(second, StreamChange::added);
  announce(first, StreamChange::ended);
  running = {&second};
  const av::CorrectedSource& back = after(100ms);
  EXPECT_FALSE(back.away);
  EXPECT_EQ(back.sound_breaks, 1U);
  EXPECT_EQ(first.pictures_held(), 0);
  expect_steady();
  EXPECT_EQ(tick().size(), 1U);
}

TEST_F(Corrector, ASourceThatWasLentToASenderGoesWhenThatIsBackAtItsOwn) {
  const auto tell = [&](std::uint64_t source, StreamChange change) {
    const StreamInfo video{.id = StreamId{1},
                           .sender = PeerId{1},
                           .name = "video",
                           .format = must(VideoFormat::parse("64x36p25")),
                           .source = SourceId{source}};
    corrector.push(StreamEvent{std::make_shared<const StreamInfo>(video), change}, now());
  };
  tell(1, StreamChange::added);
  tell(1, StreamChange::superseded);
  tell(2, StreamChange::resumed);
  EXPECT_EQ(tick().size(), 2U);
  tell(2, StreamChange::superseded);
  tell(1, StreamChange::resumed);
  const auto sources = tick();
  ASSERT_EQ(sources.size(), 1U);
  EXPECT_EQ(sources[0].source, SourceId{1});
}

TEST_F(Corrector, ASourceThatStaysAwayIsForgottenWithItsPicture) {
  open({.rate = rate, .forget_after = 1s});
  VirtualCamera camera({});
  running = {&camera};
  after(1s);
  running = {};
  announce(camera, StreamChange::ended);
  EXPECT_TRUE(after(900ms).picture);
  for (int count = 0; count < 6; ++count) tick();
  EXPECT_TRUE(tick().empty());
  EXPECT_EQ(camera.pictures_held(), 0);
}

TEST_F(Corrector, LostSoundIsFadedAroundAndWhatFollowsKeepsItsTime) {
  VirtualCamera camera({});
  running = {&camera};
  on_the_way = [](Arrival& arrival, Instant&) { return arrival.sequence != 60; };
  after(500ms);
  meter = Meter(48000);
  float last = tick()[0].sound.end()[-2];
  for (int count = 0; count < 30; ++count) {
    const std::vector<float>& sound = tick()[0].sound;
    for (std::size_t at = 0; at < sound.size(); at += 2) {
      ASSERT_LT(std::abs(sound[at] - std::exchange(last, sound[at])), 0.04);  // The tone has 0.029.
    }
  }
  EXPECT_EQ(tick()[0].sound_breaks, 1U);
  expect_steady();
}

TEST_F(Corrector, TheMarginGrowsToCoverJitterAndShrinksAgain) {
  VirtualCamera camera({.jitter = 30ms});
  running = {&camera};
  const std::uint64_t breaks = after(10s).sound_breaks;
  EXPECT_EQ(after(20s).sound_breaks, breaks);
  EXPECT_GT(tick()[0].delay, frame_offset(rate, 1) + 25ms);
  camera.settings.jitter = {};
  EXPECT_EQ(after(60s).sound_breaks, breaks);
  EXPECT_EQ(tick()[0].delay, frame_offset(rate, 1) + av::CorrectorOptions{}.min_margin);
}

TEST_F(Corrector, AnOutageAndItsBurstAddNoDelay) {
  VirtualCamera camera({});
  running = {&camera};
  const Duration delay = after(1s).delay;
  running = {};
  after(700ms);
  running = {&camera};
  on_the_way = [back = now()](Arrival&, Instant& at) { return (at = std::max(at, back)) >= back; };
  EXPECT_EQ(after(200ms).delay, delay);
  expect_steady();
}

TEST_F(Corrector, TicksThatJitterAreNotHeard) {
  VirtualCamera camera({});
  running = {&camera};
  tick_jitter = 2ms;
  after(5s);
  expect_steady();
}

TEST_F(Corrector, AMuchFasterSourceLeavesItsReceiverSlots) {
  open({.rate = {25, 1}});
  VirtualCamera camera({.rate = {240, 1}});
  running = {&camera};
  on_the_way = [&](Arrival&, Instant&) {
    EXPECT_LE(camera.pictures_held(), 7);
    return true;
  };
  after(1s);
  expect_steady();
  // Nor does a caller that stops pulling take them.
  camera.deliver(now() + 5s,
                 [&](Arrival arrival, Instant at) { corrector.push(std::move(arrival), at); });
  EXPECT_EQ(camera.pictures_held(), 6);
}

TEST_F(Corrector, FieldsNeverGoBackwards) {
  open({.rate = {60000, 1001}});
  VirtualCamera camera({.rate = {25, 1}, .jitter = 3ms, .scan = Scan::top_field_first});
  running = {&camera};
  after(100ms);
  std::uint64_t last = tick()[0].picture.value().sequence * 2;
  for (int count = 0; count < 600; ++count) {
    const av::CorrectedSource& out = tick()[0];
    const std::uint64_t field = out.picture->sequence * 2 + (out.second_field ? 1 : 0);
    ASSERT_LE(field - std::exchange(last, field), 1U);
  }
}

TEST_F(Corrector, ASenderThatStampsNothingIsPlayedAsItComes) {
  VirtualCamera camera({.jitter = 3ms});
  running = {&camera};
  on_the_way = [](Arrival& arrival, Instant&) { return (arrival.timestamp = {}) == Timestamp(); };
  const av::CorrectedSource& out = after(10s);
  EXPECT_EQ(out.sound_breaks, 0U);
  EXPECT_FALSE(is_silent(out));
  EXPECT_GE(out.picture.value().sequence, 496U);
}

TEST_F(Corrector, RecoversFromAnyTimestamps) {
  VirtualCamera camera({});
  running = {&camera};
  media::Random random(1);
  on_the_way = [&, until = now() + 10s](Arrival& arrival, Instant& at) {
    const std::array times{Timestamp::min(), Timestamp::max(), Timestamp(Duration(random.next())),
                           arrival.timestamp + 1ms * random.between(0, 6000)};
    if (at < until) arrival.timestamp = times[random.between(0, 3)];
    return true;
  };
  after(40s);
  expect_steady();
}

TEST_F(Corrector, AudioStreamsLieSideBySideAndOtherStreamsGoTheirWays) {
  int others = 0;
  open({.rate = rate, .channels = 4, .on_other_event = [&](const ReceiverEvent&) { ++others; }});
  VirtualCamera camera({});
  running = {&camera};
  const auto also = [&](const Arrival& like, std::uint64_t id, const Format& format, Instant at) {
    StreamInfo stream = *like.stream;
    stream.id = StreamId{id};
    stream.name = std::to_string(id);
    stream.format = format;
    corrector.push(Arrival{std::make_shared<const StreamInfo>(stream), like.payload.share(),
                           like.sequence, like.timestamp},
                   at);
  };
  on_the_way = [&](Arrival& arrival, Instant& at) {
    if (arrival.stream == camera.streams[0]) return true;
    also(arrival, 10, arrival.stream->format, at);
    also(arrival, 11, AncillaryFormat{}, at);
    also(arrival, 12, camera.streams[0]->format, at);
    return true;
  };
  std::uint64_t data = 0;
  while (frame < 30) {
    for (const Arrival& part : tick()[0].ancillary) EXPECT_EQ(part.sequence, data++);
  }
  EXPECT_EQ(others, 51);
  EXPECT_GE(data, 48U);
  const std::vector<float>& sound = tick()[0].sound;
  EXPECT_NE(sound[0], 0);
  for (std::size_t at = 0; at < sound.size(); at += 4) ASSERT_EQ(sound[at], sound[at + 2]);
}

TEST(CorrectorOptions, AreChecked) {
  const auto refuses = [](av::CorrectorOptions options, std::string_view words) {
    return fails_with(av::TimeBaseCorrector::create(std::move(options)), Errc::invalid_argument,
                      words);
  };
  EXPECT_TRUE(refuses({}, "rate"));
  EXPECT_TRUE(refuses({.rate = {50, 1}, .channels = 0}, "channels"));
  EXPECT_TRUE(refuses({.rate = {50, 1}, .min_margin = 1s}, "min_margin"));
  EXPECT_TRUE(refuses({.rate = {50, 1}, .max_held_pictures = 0}, "max_held_pictures"));
}

}  // namespace
}  // namespace framewire::test
