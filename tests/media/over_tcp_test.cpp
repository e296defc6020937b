#include <thread>

#include "framewire/frame_set.hpp"
#include "framewire/frame_time.hpp"
#include "framewire/framewire.hpp"
#include "framewire/packing.hpp"
#include "media/pictures.hpp"

namespace framewire::test::media {
namespace {

using namespace std::chrono_literals;

constexpr Duration kPatience = 60s;
constexpr Rational kTcpRate{60000, 1001};

struct MediaOverTcp : testing::Test {
  void listen(ReceiverOptions options = {}) {
    options.from = {"tcp://127.0.0.1:0"};
    options.connection.silence_timeout = kPatience;
    receiver.emplace(must(Receiver::open(engine, std::move(options))));
  }

  Sender connect() {
    Sender sender = must(Sender::open(engine, {.to = {receiver->listening_urls().at(0)},
                                               .connection = {.silence_timeout = kPatience}}));
    must(sender.wait_connected(kPatience));
    return sender;
  }

  /// Every byte of the payload is the frame's number.
  static void send(Stream& stream, std::int64_t frame, std::uint64_t bytes) {
    Buffer buffer = must(stream.loan(kPatience));
    ASSERT_TRUE(buffer.resize(bytes));
    std::ranges::fill(buffer.bytes(), static_cast<std::byte>(frame));
    must(stream.send(std::move(buffer),
                     {.timestamp = frame_time(kTcpRate, frame), .timeout = kPatience}));
  }

  static int frame_in(const Arrival& arrival) {
    return std::to_integer<int>(arrival.payload.bytes().back());
  }

  template <typename Event>
  Event next() {
    while (true) {
      ReceiverEvent event = receiver->next(kPatience).value();
      if (auto* wanted = std::get_if<Event>(&event)) return std::move(*wanted);
    }
  }

  const VideoFormat format{.width = 320, .height = 180, .rate = kTcpRate};
  Engine engine = must(Engine::create());
  std::optional<Receiver> receiver;
};

TEST_F(MediaOverTcp, WithJitterAndALostFrameEverySetHoldsItsOwnSoundAndData) {
  constexpr int kFrames = 40;
  constexpr int kLost = 17;
  listen({.intake = {.depth = 64}});
  Sender sender = connect();
  Stream video = must(sender.add_stream({.name = "video", .format = format}));
  Stream audio = must(sender.add_stream({.name = "audio", .format = AudioFormat{}}));
  Stream data = must(sender.add_stream({.name = "data", .format = AncillaryFormat{kTcpRate}}));
  // The time is passed in and stands still, so that a loaded machine misses no deadline.
  FrameSetAssembler sets({.max_held_frames = 64, .max_held_payloads = 64});
  const Instant now = std::chrono::steady_clock::now();
  for (int stream = 0; stream < 3; ++stream) sets.push(next<StreamEvent>(), now);

  const auto jittery = [](std::uint64_t seed, auto send_one) {
    return std::jthread([=] {
      Random random(seed);
      for (int frame = 0; frame < kFrames; ++frame) {
        std::this_thread::sleep_for(random.one_in(5) ? 15ms : 0ms);
        send_one(frame);
      }
    });
  };
  const std::array senders{
      jittery(1,
              [&](int frame) {
                if (frame != kLost) return send(video, frame, format.frame_bytes());
                must(must(video.send_sliced(must(video.loan(kPatience)), {.timeout = kPatience}))
                         .release(90));
              }),
      jittery(2,
              [&](int frame) { send(audio, frame, 6 * samples_in_frame(kTcpRate, 48000, frame)); }),
      jittery(3, [&](int frame) { send(data, frame, 4); })};

  for (int frame = 0; frame < kFrames; ++frame) {
    std::optional<FrameSet> set;
    while (!(set = sets.pop(now))) sets.push(receiver->next(kPatience).value(), now);
    ASSERT_EQ(set->audio.size(), 1U);
    ASSERT_EQ(set->ancillary.size(), 1U);
    EXPECT_EQ(frame_in(set->audio[0]), frame);
    EXPECT_EQ(frame_in(set->ancillary[0]), frame);
    EXPECT_EQ(set->video ? frame_in(*set->video) : -1, frame == kLost ? -1 : frame);
    EXPECT_EQ(set->missing, frame == kLost ? std::vector{set->source} : std::vector<StreamRef>{});
  }
}

TEST_F(MediaOverTcp, NextHandsASetOverAtItsDeadlineAndFlushesAClosedReceiver) {
  listen();
  Sender sender = connect();
  Stream audio = must(sender.add_stream({.name = "audio", .format = AudioFormat{}}));
  Stream video = must(sender.add_stream({.name = "video", .format = format}));
  FrameSetAssembler sets({.deadline = 5ms, .video_deadline = kForever});
  send(video, 0, format.frame_bytes());
  const FrameSet silent = sets.next(*receiver, kPatience).value();
  ASSERT_EQ(silent.missing.size(), 1U);
  EXPECT_EQ(silent.missing[0]->name, "audio");

  send(audio, 1, 6 * 801);
  must(sender.flush(kPatience));
  receiver->close();
  EXPECT_EQ(sets.next(*receiver, kForever).value().audio.size(), 1U);
  EXPECT_FALSE(sets.next(*receiver, kForever));
}

TEST_F(MediaOverTcp, ASwitcherGetsARepeatFromTheSenderThatHasNoFrame) {
  listen();
  Sender first = connect();
  Sender second = connect();
  Stream steady = must(first.add_stream({.name = "steady", .format = format}));
  Stream stalled = must(second.add_stream({.name = "stalled", .format = format}));
  for (const int frame : {0, 1}) send(steady, frame, format.frame_bytes());
  send(stalled, 0, format.frame_bytes());
  must(first.flush(kPatience));
  must(second.flush(kPatience));

  FrameSynchronizer inputs;
  for (const int frame : {0, 1}) {
    const auto sets = inputs.sets_at(*receiver, frame_time(kTcpRate, frame), 5ms);
    ASSERT_EQ(sets.size(), 2U);
    for (const FrameSet& set : sets) {
      const bool repeat = frame == 1 && set.source->name == "stalled";
      EXPECT_EQ(set.repeat, repeat);
      EXPECT_EQ(frame_in(set.video.value()), repeat ? 0 : frame);
    }
  }
}

TEST_F(MediaOverTcp, SlicesArePackedAndUnpackedAsTheyGo) {
  listen({.intake = {.slices = true}});
  Sender sender = connect();
  const VideoFormat keyed = must(VideoFormat::parse("320x180i50 pgroup_422_10_alpha"));
  Stream video = must(sender.add_stream({.name = "video", .format = keyed}));
  Random random(1);
  const Bytes picture = random_picture(random, keyed);
  Bytes seen(picture.size());
  const Planes target = planes_of(planar_of(keyed), seen.data());

  SlicedFrame frame = must(video.send_sliced(must(video.loan(kPatience))));
  for (const Lines lines : {Lines{0, 50}, Lines{50, 100}, Lines{100, 180}}) {
    must(pack_pixels(planes_of(planar_of(keyed), picture.data()), keyed, frame.bytes(), lines));
    must(frame.release(lines.end));
    Slice slice;
    if (lines.end == keyed.height) slice = {.payload = next<Arrival>().payload, .lines = lines.end};
    while (slice.lines < lines.end) slice = next<Slice>();
    must(unpack_pixels(slice.payload.segments(), keyed, target, lines));
  }
  EXPECT_TRUE(seen == picture);
}

TEST_F(MediaOverTcp, ADelayedReceiverHoldsAPayloadAndThenHandsItOver) {
  listen({.delay = 50ms});
  Sender sender = connect();
  Stream video = must(sender.add_stream({.name = "video", .format = format}));
  const Instant before = std::chrono::steady_clock::now();
  send(video, 7, format.frame_bytes());
  EXPECT_EQ(frame_in(next<Arrival>()), 7);
  EXPECT_GE(std::chrono::steady_clock::now() - before, 50ms);
}

TEST_F(MediaOverTcp, ADelayPastTheLimitIsRefused) {
  EXPECT_TRUE(fails_with(Receiver::open(engine, {.from = {"tcp://127.0.0.1:0"}, .delay = 11s}),
                         Errc::invalid_argument, "0 to 10 s"));
}

TEST_F(MediaOverTcp, ClosingADelayedReceiverReleasesWhatItHolds) {
  listen({.delay = 10s});
  Sender sender = connect();
  Stream video = must(sender.add_stream({.name = "video", .format = format}));
  for (const int frame : {1, 2}) send(video, frame, format.frame_bytes());
  must(sender.flush(kPatience));
  receiver->close();
  for (const int frame : {1, 2}) EXPECT_EQ(frame_in(next<Arrival>()), frame);
}

}  // namespace
}  // namespace framewire::test::media
