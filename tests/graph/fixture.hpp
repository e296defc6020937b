#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "framewire/graph/graph.hpp"
#include "framewire/graph/nodes.hpp"
#include "support/results.hpp"

namespace framewire::test {

/// A node whose work the test writes.
class Scripted final : public graph::Node {
 public:
  struct Script {
    std::function<Result<void>(graph::Context&)> run{};
    std::function<Result<void>(graph::Context&, graph::Input, const graph::Frame&)> on_frame{};
    std::function<void(graph::Context&, const graph::TrackRef&, graph::TrackChange)> on_track{};
    std::function<void()> finish{};
  };
  explicit Scripted(Script script) : script_(std::move(script)) {}

  [[nodiscard]] graph::NodeTraits traits() const noexcept override {
    return {"scripted", !script_.run, true, static_cast<bool>(script_.run)};
  }
  Result<void> open(graph::Context& context) override {
    context_ = &context;
    return {};
  }
  Result<void> run() override { return script_.run(*context_); }
  Result<void> on_frame(graph::Input input, const graph::Frame& frame) override {
    return script_.on_frame ? script_.on_frame(*context_, input, frame) : Result<void>();
  }
  Result<void> on_track(graph::Input /*input*/, const graph::TrackRef& track,
                        graph::TrackChange change) override {
    if (script_.on_track) script_.on_track(*context_, track, change);
    return {};
  }
  Result<void> finish() override {
    if (script_.finish) script_.finish();
    return {};
  }

 private:
  Script script_;
  graph::Context* context_ = nullptr;
};

class GraphTest : public testing::Test {
 protected:
  void add(const std::string& name, Scripted::Script script) {
    must(graph.add(name, std::make_unique<Scripted>(std::move(script))));
  }

  void run() {
    must(graph.start());
    ASSERT_TRUE(graph.wait(kForever));
  }

  graph::Graph graph{must(Engine::create())};
};

inline graph::GeneratorOptions few_small_frames(std::uint64_t frames) {
  return {
      .format = {.width = 66, .height = 36, .rate = {30000, 1001}}, .frames = frames, .fast = true};
}

}  // namespace framewire::test
