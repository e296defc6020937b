#include <future>

#include "graph/fixture.hpp"
#include "nodes/silence.hpp"

namespace framewire::test {
namespace {

using graph::Frame;
using graph::NodeState;
using graph::TrackChange;
using Runtime = GraphTest;

TEST_F(Runtime, LinksFanOutByReferenceAndPickTracksByName) {
  std::vector<const void*> all;
  std::vector<const void*> video;
  const auto note_in = [](std::vector<const void*>& seen) {
    return [&seen](auto&, auto, const Frame& frame) {
      seen.push_back(frame.payload.bytes().data());
      return Result<void>();
    };
  };
  must(graph.add("bars", graph::make_bars(few_small_frames(2))));
  add("all", {.on_frame = note_in(all)});
  add("video", {.on_frame = note_in(video)});
  must(graph.link({"bars", "all"}));
  must(graph.link({"bars", "video", "video"}));
  run();
  ASSERT_EQ(all.size(), 4U);
  EXPECT_EQ(video, (std::vector{all[1], all[3]}));
  EXPECT_EQ(graph.status().links[1].bytes, 2U * 66 * 36 * 5 / 2);
}

TEST_F(Runtime, ANodeTellsItsInputsApartAndFinishesAfterAllOfThem) {
  std::vector<int> frames(2);
  std::vector<int> at_finish;
  must(graph.add("first", graph::make_pattern(few_small_frames(3))));
  must(graph.add("second", graph::make_pattern(few_small_frames(200))));
  add("sink", {.on_frame =
                   [&](auto&, graph::Input input, auto&) {
                     ++frames[input];
                     return Result<void>();
                   },
               .finish = [&] { at_finish = frames; }});
  must(graph.link({"first", "sink"}));
  must(graph.link({"second", "sink"}));
  run();
  EXPECT_EQ(at_finish, (std::vector{3, 200}));
}

TEST_F(Runtime, AStallShowsDownstreamWithItsCauseUntilTheNextFrame) {
  std::vector<TrackChange> changes;
  add("source", {.run = [](graph::Context& context) {
        const auto track = context.add_track({.name = "data"});
        context.emit_frame({track});
        context.stall_track(track, "the cable is out");
        context.stall_track(track, "the cable is out");
        context.emit_frame({track});
        return Result<void>();
      }});
  add("sink", {.on_track = [&](auto&, auto&, TrackChange change) { changes.push_back(change); }});
  must(graph.link({"source", "sink"}));
  run();
  EXPECT_EQ(changes, (std::vector{TrackChange::added, TrackChange::stalled, TrackChange::resumed,
                                  TrackChange::ended}));
  std::string history;
  for (const graph::Event& event : graph.status().events) {
    if (event.node == "sink")
      history.append(to_string(*event.state)).append("(" + event.text + ")");
  }
  EXPECT_EQ(history, "running()stalled(the cable is out)running()finished()");
}

TEST_F(Runtime, StoppingEndsAnEndlessSourceAndFinishesItsConsumers) {
  std::promise<void> flowing;
  int frames = 0;
  auto endless = few_small_frames(0);
  endless.frames.reset();
  must(graph.add("pattern", graph::make_pattern(endless)));
  add("sink", {.on_frame = [&](auto&, auto, auto&) {
        if (frames++ == 0) flowing.set_value();
        return Result<void>();
      }});
  must(graph.link({"pattern", "sink"}));
  must(graph.start());
  flowing.get_future().wait();
  EXPECT_FALSE(graph.wait({}));
  graph.stop();
  ASSERT_TRUE(graph.wait(kForever));
  for (const auto& node : graph.status().nodes) EXPECT_EQ(node.state, NodeState::finished);
}

TEST_F(Runtime, AFailureStopsTheGraphAndEveryNodeStillFinishes) {
  int finished = 0;
  must(graph.add("pattern", graph::make_pattern(few_small_frames(1000))));
  add("broken",
      {.on_frame = [](auto&, auto, auto&) -> Result<void> { throw std::runtime_error("oops"); },
       .finish = [&] { ++finished; }});
  add("sound", {.finish = [&] { ++finished; }});
  must(graph.link({"pattern", "broken"}));
  must(graph.link({"pattern", "sound"}));
  run();
  EXPECT_TRUE(fails_with(graph.result(), Errc::io, "\"broken\" failed: oops"));
  EXPECT_EQ(graph.status().nodes[1].state, NodeState::failed);
  EXPECT_EQ(graph.status().links[1].frames, 1U);
  EXPECT_EQ(finished, 2);
}

TEST_F(Runtime, PassingOnAnInputsTrackFailsThatNodeAndNotItsConsumer) {
  must(graph.add("pattern", graph::make_pattern(few_small_frames(3))));
  add("filter", {.on_frame = [](graph::Context& context, auto, const Frame& frame) {
        context.emit_frame(frame);
        return Result<void>();
      }});
  must(graph.add("delay", graph::make_delay({})));
  must(graph.link({"pattern", "filter"}));
  must(graph.link({"filter", "delay"}));
  run();
  EXPECT_TRUE(fails_with(graph.result(), Errc::invalid_argument,
                         R"("filter" uses a track "video" that it has not added)"));
  EXPECT_EQ(graph.status().links[1].frames, 0U);
}

TEST_F(Runtime, AnyExceptionFromAnyCallFailsItsNode) {
  class Thrower final : public graph::Node {
    [[nodiscard]] graph::NodeTraits traits() const noexcept override { return {"thrower", true}; }
    Result<void> open(graph::Context& /*context*/) override { return {}; }
    void wait_ready() override { throw std::string("not ready"); }
    void on_inputs_ended() override { throw std::runtime_error("not done"); }
  };
  must(graph.add("pattern", graph::make_pattern(few_small_frames(3))));
  must(graph.add("thrower", std::make_unique<Thrower>()));
  must(graph.link({"pattern", "thrower"}));
  run();
  EXPECT_TRUE(fails_with(graph.result(), Errc::io, "\"thrower\" failed with an unknown exception"));
}

TEST_F(Runtime, LinksThatPartAndMeetManyTimesDoNotDelayTheStart) {
  std::string last = "source";
  must(graph.add(last, graph::make_pattern(few_small_frames(1))));
  for (int stage = 0; stage < 64; ++stage) {
    const std::string meeting = std::to_string(stage);
    must(graph.add(meeting, graph::make_failover({})));
    for (const std::string& way : {meeting + " left", meeting + " right"}) {
      must(graph.add(way, graph::make_convert({})));
      must(graph.link({last, way}));
      must(graph.link({way, meeting}));
    }
    last = meeting;
  }
  run();
  must(graph.result());
  EXPECT_EQ(graph.status().links.back().frames, 1U);
}

TEST_F(Runtime, EachTapSeesEveryFrameOnceUntilItIsRemoved) {
  must(graph.add("source", graph::make_pattern(few_small_frames(5))));
  for (const char* sink : {"left", "right"}) {
    add(sink, {});
    must(graph.link({"source", sink}));
  }
  std::vector<int> frames(3);
  std::vector<graph::TapId> taps;
  taps.reserve(frames.size());
  for (int& count : frames) taps.push_back(graph.add_tap([&count](const Frame&) { ++count; }));
  graph.remove_tap(taps[1]);
  run();
  EXPECT_EQ(frames, (std::vector{5, 0, 5}));
}

TEST(Silence, IsAllowedForLongerInSlowStreamsAndForGoodInSparseOnes) {
  using namespace std::chrono_literals;
  EXPECT_EQ(detail::silence_allowed(VideoFormat{.rate = {60, 1}}), 1s);
  EXPECT_EQ(detail::silence_allowed(VideoFormat{.rate = {1, 2}}), 4s);
  EXPECT_EQ(detail::silence_allowed(AudioFormat{}), 1s);
  EXPECT_EQ(detail::silence_allowed(AudioFormat{.max_samples = 96000}), 4s);
  EXPECT_EQ(detail::silence_allowed(AncillaryFormat{}), std::nullopt);
}

TEST_F(Runtime, WrongLinksAreRefused) {
  add("a", {});
  add("b", {});
  must(graph.add("end", graph::make_discard()));
  EXPECT_TRUE(
      fails_with(graph.add("a", graph::make_discard()), Errc::invalid_argument, "two nodes"));
  EXPECT_TRUE(fails_with(graph.link({"a", "c"}), Errc::invalid_argument, "\"c\""));
  EXPECT_TRUE(fails_with(graph.link({"end", "a"}), Errc::invalid_argument, "no output"));
  must(graph.link({"a", "b"}));
  EXPECT_TRUE(fails_with(graph.link({"a", "b", "video"}), Errc::invalid_argument, "twice"));
  must(graph.link({"b", "a"}));
  EXPECT_TRUE(fails_with(graph.start(), Errc::invalid_argument, "cycle"));
}

}  // namespace
}  // namespace framewire::test
