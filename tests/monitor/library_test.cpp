#include <csignal>
#include <latch>

#include "framewire/graph/monitor.hpp"
#include "graph/fixture.hpp"
#include "support/process.hpp"

namespace framewire::test {
namespace {

using MonitorLibrary = GraphTest;

TEST_F(MonitorLibrary, LeavesSigpipeAsItFoundIt) {
  const auto original = std::signal(SIGPIPE, SIG_DFL);
  const auto monitor = must(graph::Monitor::open({.listen = "0"}));
  EXPECT_EQ(std::signal(SIGPIPE, original), SIG_DFL);
}

TEST_F(MonitorLibrary, LeavesTheApplicationsTapAlone) {
  std::latch watched(1);
  add("source", {.run = [&watched](graph::Context& context) {
        watched.wait();
        context.emit_frame({context.add_track({.name = "data"})});
        return Result<void>();
      }});
  int frames = 0;
  graph.add_tap([&frames](const graph::Frame&) { ++frames; });
  must(graph.start());
  must(must(graph::Monitor::open({.listen = "0"})).watch(graph));
  watched.count_down();
  ASSERT_TRUE(graph.wait(kForever));
  EXPECT_EQ(frames, 1);
}

TEST_F(MonitorLibrary, DescribesOneGraphThatCameFromNoFile) {
  must(graph.add("source", graph::make_pattern(few_small_frames(5))));
  add("sink", {});
  must(graph.link({"source", "sink"}));
  run();
  auto monitor = must(graph::Monitor::open({.listen = "0"}));
  must(monitor.watch(graph));
  EXPECT_TRUE(fails_with(monitor.watch(graph), Errc::invalid_argument, "only one graph"));
  const char* fetch =
      "import sys, urllib.request as web\n"
      "print(web.build_opener(web.ProxyHandler({})).open(sys.argv[1]).read().decode())";
  EXPECT_TRUE(contains(output_of({"python3", "-c", fetch, monitor.url() + "metrics"}),
                       R"(link_state{from="source",to="sink",stream="",state="finished"} 1)"));
}

}  // namespace
}  // namespace framewire::test
