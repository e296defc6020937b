#include <map>
#include <set>

#include "graph/fixture.hpp"

namespace framewire::test {
namespace {

using graph::Frame;

class Signals : public GraphTest {
 protected:
  /// Gets a copy of each frame's bytes to change, and returns how often to pass it on.
  using Tamper = std::function<int(std::vector<std::byte>& bytes, std::size_t number)>;

  graph::StreamCounts verify(std::unique_ptr<graph::Node> source, const std::string& stream,
                             const Tamper& tamper) {
    graph::TrackRef track;
    std::size_t number = 0;
    must(graph.add("verify", graph::make_verify()));
    must(graph.add("source", std::move(source)));
    add("tamper", {.on_frame = [&](graph::Context& context, auto, const Frame& frame) {
          if (!track) track = context.add_track(*frame.track);
          std::vector bytes(frame.payload.bytes().begin(), frame.payload.bytes().end());
          const Segment whole(bytes);
          for (int times = tamper(bytes, number++); times > 0; --times) {
            context.emit_frame({track, Payload::wrap({&whole, 1}, {}), frame.timestamp});
          }
          return Result<void>();
        }});
    must(graph.link({"source", "tamper", stream}));
    must(graph.link({"tamper", "verify"}));
    run();
    return graph.status().nodes[0].streams.at(0);
  }

  /// Flips a bit of each byte in turn, in every other frame.
  static int flip(std::vector<std::byte>& bytes, std::size_t number) {
    if (number % 2 == 1) bytes[number / 2] ^= std::byte{1};
    return 1;
  }

  static constexpr std::uint64_t kVideoBytes = 66 * 36 * 5 / 2;
};

TEST_F(Signals, VerifyChecksEveryByteOfThePattern) {
  const auto counts = verify(graph::make_pattern(few_small_frames(2 * kVideoBytes)), "video", flip);
  EXPECT_EQ(counts.corrupt, kVideoBytes);
  EXPECT_EQ(counts.dropped, 0U);
}

TEST_F(Signals, VerifyChecksEveryByteOfTheBars) {
  EXPECT_EQ(verify(graph::make_bars(few_small_frames(2 * kVideoBytes)), "video", flip).corrupt,
            kVideoBytes);
}

TEST_F(Signals, VerifyChecksEveryByteOfTheTone) {
  constexpr std::uint64_t kBytes = 1601 * 6;
  const auto counts = verify(graph::make_bars(few_small_frames(2 * kBytes)), "audio", flip);
  EXPECT_EQ(counts.corrupt, kBytes);
  EXPECT_EQ(counts.dropped, 0U);
}

TEST_F(Signals, VerifyNoticesAMissingAndARepeatedFrame) {
  const auto counts =
      verify(graph::make_pattern(few_small_frames(9)), "video",
             [](auto&, std::size_t number) { return number == 2 ? 0 : (number == 6 ? 2 : 1); });
  EXPECT_EQ(counts.dropped, 1U);
  EXPECT_EQ(counts.corrupt, 1U);
}

TEST_F(Signals, VerifyNoticesBytesLeftFromTheFrameBefore) {
  std::vector<std::byte> before;
  const auto counts =
      verify(graph::make_pattern(few_small_frames(9)), "video", [&](auto& bytes, auto) {
        const auto old = std::exchange(before, bytes);
        if (!old.empty()) std::copy_n(old.begin() + 1000, 100, bytes.begin() + 1000);
        return 1;
      });
  EXPECT_EQ(counts.corrupt, 8U);
}

TEST_F(Signals, ThePatternCyclesFourBuffers) {
  std::set<const void*> buffers;
  must(graph.add("pattern", graph::make_pattern(few_small_frames(50))));
  add("sink", {.on_frame = [&](auto&, auto, const Frame& frame) {
        buffers.insert(frame.payload.bytes().data());
        return Result<void>();
      }});
  must(graph.link({"pattern", "sink"}));
  run();
  EXPECT_EQ(buffers.size(), 4U);
}

TEST_F(Signals, ALiveSourceGoesOnWhileAConsumerKeepsItsFrames) {
  std::vector<Frame> kept;
  must(graph.add("pattern", graph::make_pattern({.format = {64, 36, {2000, 1}}, .frames = 200})));
  add("sink", {.on_frame = [&](auto&, auto, const Frame& frame) {
        kept.push_back(frame.share());
        return Result<void>();
      }});
  must(graph.link({"pattern", "sink"}));
  run();
  EXPECT_EQ(kept.size(), 200U);
}

}  // namespace
}  // namespace framewire::test
