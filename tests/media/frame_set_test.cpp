#include "framewire/frame_set.hpp"

#include <gtest/gtest.h>

#include <map>

#include "media/events.hpp"

namespace framewire::test::media {
namespace {

using namespace std::chrono_literals;

constexpr Timestamp kFirstFrame{1'800'000'000s};
constexpr Instant kStart{1h};

/// "v3 a3 n3 -audio": the sequence numbers of video, audio, ancillary data and others, and what is
/// missing.
std::string summary(const std::optional<FrameSet>& set) {
  if (!set) return "nothing";
  std::string text = set->video ? "v" + std::to_string(set->video->sequence) : "none";
  for (const Arrival& part : set->audio) text += " a" + std::to_string(part.sequence);
  for (const Arrival& part : set->ancillary) text += " n" + std::to_string(part.sequence);
  for (const Arrival& part : set->others) text += " o" + std::to_string(part.sequence);
  for (const StreamRef& stream : set->missing) text += " -" + stream->name;
  return text + (set->repeat ? " repeat" : "") + (set->late ? " late" : "");
}

std::string summary(std::vector<FrameSet> sets) {
  std::string text;
  for (FrameSet& set : sets) text += (text.empty() ? "" : ", ") + summary(std::move(set));
  return text;
}

/// One sender's streams, at 50 frames a second.
struct Camera {
  explicit Camera(std::uint64_t sender = 1, Rational rate = {50, 1}, std::uint64_t source = 0)
      : video(make_stream(10 * sender, "video", VideoFormat{2, 2, rate}, sender, source)),
        audio(make_stream(10 * sender + 1, "audio", AudioFormat{}, sender, source)),
        data(make_stream(10 * sender + 2, "data", AncillaryFormat{}, sender, source)) {}

  Arrival frame(int number) const { return make_arrival(video, number, time_of(number)); }
  Arrival captions(int number) const { return make_arrival(data, number, time_of(number)); }
  Arrival sound(int number, int milliseconds = 20) const {
    return make_arrival(audio, number, kFirstFrame + 1ms * number * milliseconds,
                        Bytes(std::size_t{6} * 48 * milliseconds));
  }
  static Timestamp time_of(int frame) { return kFirstFrame + frame * 20ms; }

  StreamRef video;
  StreamRef audio;
  StreamRef data;
};

struct FrameSets : testing::Test, Camera {
  void announce(std::initializer_list<StreamRef> streams) {
    for (const StreamRef& stream : streams) push(StreamEvent{stream});
  }
  void push(ReceiverEvent event) { sets.push(std::move(event), now); }
  std::string pop() { return summary(sets.pop(now)); }

  FrameSetAssembler sets;
  Instant now = kStart;
};

TEST_F(FrameSets, ASetGoesTheMomentItIsWhole) {
  announce({audio, video, data});
  push(sound(0));
  push(frame(0));
  EXPECT_EQ(pop(), "nothing");
  push(captions(0));
  EXPECT_EQ(pop(), "v0 a0 n0");
  EXPECT_FALSE(sets.next_deadline());
}

TEST_F(FrameSets, AtTheDeadlineWhatIsMissingIsNamedAndNeverJoinsTheNextFrame) {
  announce({video, audio});
  push(frame(0));
  now = sets.next_deadline().value();
  EXPECT_EQ(now, kStart + FrameSetOptions{}.deadline);
  EXPECT_EQ(pop(), "v0 -audio");
  push(sound(0));
  push(sound(1));
  push(frame(1));
  EXPECT_EQ(pop(), "none a0 late");
  EXPECT_EQ(pop(), "v1 a1");
}

TEST_F(FrameSets, TheSoundOfALostFrameGoesWithoutAPicture) {
  announce({video, audio});
  for (const int number : {0, 1, 2}) push(sound(number));
  for (const int number : {0, 2}) push(frame(number));
  EXPECT_EQ(pop(), "v0 a0");
  EXPECT_EQ(pop(), "none a1 -video");
  EXPECT_EQ(pop(), "v2 a2");
}

TEST_F(FrameSets, SoundGoesOnWhenThePictureStops) {
  announce({video, audio});
  push(sound(0));
  EXPECT_EQ(pop(), "nothing");
  now += FrameSetOptions{}.video_deadline;
  EXPECT_EQ(pop(), "none a0 -video");
}

TEST_F(FrameSets, AHoleAmongShortAudioPayloadsIsNamed) {
  announce({video, audio});
  for (const int number : {0, 1, 2, 3, 4, 6, 7}) push(sound(number, 5));
  for (const int number : {0, 1}) push(frame(number));
  EXPECT_EQ(pop(), "v0 a0 a1 a2 a3");
  EXPECT_EQ(pop(), "v1 a4 a6 a7 -audio");
}

TEST_F(FrameSets, SoundThatCarriesOnJustBeforeTheNextFrameIsNotMissing) {
  announce({audio, video});
  push(frame(0));
  push(make_arrival(audio, 0, kFirstFrame, Bytes(std::size_t{6} * 859)));  // Ends at 17.9 ms.
  push(make_arrival(audio, 1, kFirstFrame + 18600us, Bytes(std::size_t{6} * 960)));
  EXPECT_EQ(pop(), "v0 a0");
}

TEST_F(FrameSets, LongAudioGoesWithTheFrameItStartsInAndCoversTheNext) {
  announce({video, audio});
  for (const int number : {0, 1}) push(sound(number, 50));
  for (const int number : {0, 1, 2}) push(frame(number));
  EXPECT_EQ(pop(), "v0 a0");
  EXPECT_EQ(pop(), "v1");
  EXPECT_EQ(pop(), "v2 a1");
}

TEST_F(FrameSets, AFrameWaitsForTheAncillaryDataOfBothFields) {
  announce({video, data});
  push(frame(0));
  push(make_arrival(data, 0, time_of(0), bytes_of({0, 0, 0x80, 0})));
  EXPECT_EQ(pop(), "nothing");
  push(make_arrival(data, 1, time_of(0) + 10ms, bytes_of({0, 0, 0xc0, 0})));
  EXPECT_EQ(pop(), "v0 n0 n1");
}

TEST_F(FrameSets, ASetGoesEarlyRatherThanUseUpTheReceiversSlots) {
  sets = FrameSetAssembler({.max_held_frames = 2});
  announce({video, audio});
  for (const int number : {0, 1}) push(frame(number));
  EXPECT_EQ(pop(), "v0 -audio");
  EXPECT_EQ(pop(), "nothing");
}

TEST_F(FrameSets, AnEndedStreamIsNotAwaitedAndWhatItLeftStillGoes) {
  announce({video, audio, data});
  push(StreamEvent{data, StreamChange::ended});
  push(frame(0));
  for (const int number : {0, 1}) push(sound(number));
  push(StreamEvent{video, StreamChange::ended});
  EXPECT_EQ(pop(), "v0 a0");
  EXPECT_EQ(pop(), "none a1 -video");
}

TEST_F(FrameSets, WhatASupersededSenderLeftGoesAtOnceAndNeverWithItsSuccessors) {
  const Camera successor(2, {50, 1}, 1);
  announce({video, audio});
  push(frame(0));
  for (const StreamRef& stream : {video, audio})
    push(StreamEvent{stream, StreamChange::superseded});
  announce({successor.video, successor.audio});
  push(successor.sound(0));
  EXPECT_EQ(pop(), "v0");
  push(successor.frame(0));
  EXPECT_EQ(pop(), "v0 a0");
}

TEST_F(FrameSets, TheApplicationChoosesGroupsAndRoles) {
  int others = 0;
  const auto membership = [](const StreamInfo& stream) {
    const SetRole role = stream.name == "data" ? SetRole::occasional : SetRole::awaited;
    return SetMembership{role, stream.name == "audio" ? "radio" : ""};
  };
  const auto count = [&](const ReceiverEvent& event) { others += event.index() == 0 ? 1 : 0; };
  sets = FrameSetAssembler({.sources = {.membership = membership, .on_other_event = count}});
  const StreamRef key = make_stream(99, "key", video->format);
  announce({video, audio, data, key});
  push(sound(0));
  push(captions(1));
  for (const int number : {0, 1}) {
    push(frame(number));
    push(make_arrival(key, number, time_of(number)));
  }
  EXPECT_EQ(pop(), "v0 o0");
  EXPECT_EQ(pop(), "v1 n1 o1");
  EXPECT_EQ(others, 1);
}

TEST_F(FrameSets, WhateverTheTimestampsEveryPayloadGoesOutOnce) {
  announce({video, audio, data});
  Random random(1);
  std::size_t out = 0;
  const auto drain = [&](Instant until) {
    while (const auto set = sets.pop(until)) {
      out += (set->video ? 1 : 0) + set->audio.size() + set->ancillary.size();
    }
  };
  for (int round = 0; round < 3000; ++round) {
    Arrival arrival = round % 3 == 0 ? frame(0) : (round % 3 == 1 ? sound(0) : captions(0));
    const std::array<Timestamp, 4> times{Timestamp::min(), Timestamp::max(),
                                         Timestamp(Duration(random.next())),
                                         time_of(0) + 1ms * random.between(0, 99)};
    arrival.timestamp = times[random.between(0, 3)];
    push(std::move(arrival));
    drain(now += 1ms);
  }
  drain(Instant::max());
  EXPECT_EQ(out, 3000U);
}

/// The arrivals of 300 frames at 59.94, in the order in which they come. Each stream is delayed by
/// its own jitter, timestamps are up to half a millisecond off, and one payload in 20 is lost.
std::multimap<Instant, Arrival> troubled_run(const Camera& camera, Rational rate, Random& random) {
  std::multimap<Instant, Arrival> run;
  for (const StreamRef& stream : {camera.video, camera.audio, camera.data}) {
    Instant last{};
    for (int number = 0; number < 300; ++number) {
      const Duration offset = frame_offset(rate, number);
      last = std::max(last, kStart + offset + 1us * random.between(0, 100'000));
      if (random.one_in(20)) continue;
      const Timestamp timestamp = kFirstFrame + offset + 1us * random.between(0, 1000) - 500us;
      run.emplace(last,
                  make_arrival(stream, number, timestamp,
                               Bytes(std::size_t{6} * samples_in_frame(rate, 48000, number))));
    }
  }
  return run;
}

TEST_F(FrameSets, WithJitterAndLossNothingGoesWithTheWrongFrame) {
  constexpr Rational kRate{60000, 1001};
  const Camera camera(1, kRate);
  for (std::uint64_t seed = 0; seed < 20; ++seed) {
    SCOPED_TRACE(seed);
    Random random(seed);
    sets = FrameSetAssembler();
    announce({camera.video, camera.audio, camera.data});
    auto run = troubled_run(camera, kRate, random);
    std::size_t out = 0;
    const auto drain = [&](Instant until) {
      while (auto set = sets.pop(until)) {
        const auto number = frame_at(kRate, set->timestamp - kFirstFrame + 8ms);
        const std::size_t parts = (set->video ? 1 : 0) + set->audio.size() + set->ancillary.size();
        for (const Arrival& part : set->audio) ASSERT_EQ(part.sequence, number);
        for (const Arrival& part : set->ancillary) ASSERT_EQ(part.sequence, number);
        ASSERT_EQ(set->missing.size(), set->late ? 0 : 3 - parts) << summary(set);
        out += parts;
      }
    };
    for (auto& [at, arrival] : run) {
      drain(at);
      sets.push(std::move(arrival), at);
    }
    drain(Instant::max());
    EXPECT_EQ(out, run.size());
  }
}

struct Switcher : testing::Test {
  Switcher() {
    for (const StreamRef& stream : {one.video, one.audio, two.video})
      sync.push(StreamEvent{stream});
  }
  std::string at(int frame) { return summary(sync.sets_at(Camera::time_of(frame))); }

  Camera one{1};
  Camera two{2};
  FrameSynchronizer sync;
};

TEST_F(Switcher, GetsARepeatFromASourceThatHasNoFrame) {
  for (const int number : {0, 2}) sync.push(one.frame(number));
  for (const int number : {0, 1, 2}) sync.push(one.sound(number));
  EXPECT_FALSE(sync.has_all(Camera::time_of(0)));
  EXPECT_EQ(at(0), "v0 a0, none -video");
  sync.push(two.frame(1));
  EXPECT_TRUE(sync.has_all(Camera::time_of(1)));
  EXPECT_EQ(at(1), "v0 a1 -video repeat, v1");
  EXPECT_EQ(at(2), "v2 a2, v1 -video repeat");
  EXPECT_EQ(sync.discarded(), 0U);
}

TEST_F(Switcher, WhatMissedItsTurnIsCountedAndTheNewestFrameRepeated) {
  for (const int number : {0, 1}) sync.push(one.frame(number));
  sync.push(one.sound(1));
  EXPECT_EQ(at(2), "v1 -video -audio repeat, none -video");
  EXPECT_EQ(sync.discarded(), 3U);
}

TEST_F(Switcher, ASlowerSourceRepeatsWithNothingMissing) {
  sync.push(two.frame(0));
  sync.push(one.frame(0));
  sync.push(one.sound(0));
  EXPECT_EQ(at(0), "v0 a0, v0");
  EXPECT_TRUE(sync.has_all(kFirstFrame + 10ms));
  EXPECT_EQ(summary(sync.sets_at(kFirstFrame + 10ms)), "v0 repeat, v0 repeat");
}

TEST_F(Switcher, AJumpBackFreesTheFramesOfTheFuture) {
  sync.push(two.frame(1000));
  sync.push(two.frame(0));
  EXPECT_EQ(sync.discarded(), 1U);
  EXPECT_EQ(at(0), "none -video -audio, v0");
}

TEST_F(Switcher, ASuccessorTakesThePlaceOfASenderWhosePayloadsAreFreed) {
  const auto owner = std::make_shared<const Bytes>(4);
  const Segment bytes(*owner);
  for (const int number : {0, 1}) {
    Arrival frame = one.frame(number);
    frame.payload = Payload::wrap({&bytes, 1}, owner);
    sync.push(std::move(frame));
  }
  EXPECT_EQ(at(0), "v0 -audio, none -video");
  for (const StreamRef& stream : {one.video, one.audio}) {
    sync.push(StreamEvent{stream, StreamChange::superseded});
  }
  EXPECT_EQ(owner.use_count(), 1);
  const Camera successor(3, {50, 1}, 1);
  sync.push(StreamEvent{successor.video});
  sync.push(successor.frame(1));
  sync.push(StreamEvent{one.audio, StreamChange::ended});
  EXPECT_EQ(at(1), "v1, none -video");

  sync.push(StreamEvent{successor.video, StreamChange::superseded});
  sync.push(StreamEvent{one.video, StreamChange::resumed});
  sync.push(one.frame(2));
  EXPECT_EQ(at(2), "v2, none -video");
}

TEST_F(Switcher, ASenderThatClosedIsNotListedBesideItsSuccessor) {
  sync.push(two.frame(5));
  sync.push(StreamEvent{two.video, StreamChange::ended});
  const Camera successor(3, {50, 1}, 2);
  sync.push(StreamEvent{successor.video});
  sync.push(successor.frame(0));
  EXPECT_EQ(at(0), "none -video -audio, v0");
}

TEST_F(Switcher, ACrashedSenderIsNeitherListedNorAwaitedUntilItIsBack) {
  sync.push(one.frame(0));
  sync.push(two.frame(0));
  sync.push(ConnectionEvent{PeerId{1}, ConnectionState::disconnected});
  EXPECT_EQ(sync.discarded(), 1U);
  EXPECT_TRUE(sync.has_all(Camera::time_of(0)));
  EXPECT_EQ(at(0), "v0");
  sync.push(ConnectionEvent{PeerId{1}, ConnectionState::connected});
  sync.push(one.frame(1));
  EXPECT_EQ(at(1), "v1 -audio, v0 -video repeat");
}

TEST_F(Switcher, ASourceOfAnotherEpochIsPlayedAsItComesWithItsSound) {
  for (const Duration shift : {-kFirstFrame.time_since_epoch(), Duration(-37s), Duration(9h)}) {
    sync = FrameSynchronizer();
    for (int number = 0; number < 500; ++number) {
      std::array parts{one.frame(number), one.sound(number)};
      for (Arrival& part : parts) {
        part.timestamp += shift;
        sync.push(std::move(part));
      }
      const std::string set = at(number);
      const std::string due = std::to_string(number - 1);
      if (number < 2) continue;
      ASSERT_EQ(set, std::string("v").append(due).append(" a").append(due));
    }
  }
}

TEST_F(Switcher, ASourceThatEndsLeavesAfterItsLastFrame) {
  sync.push(two.frame(0));
  sync.push(StreamEvent{two.video, StreamChange::ended});
  EXPECT_EQ(at(0), "none -video -audio, v0");
  EXPECT_EQ(at(1), "none -video -audio");
}

}  // namespace
}  // namespace framewire::test::media
