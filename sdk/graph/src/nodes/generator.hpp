#pragma once

#include <atomic>
#include <optional>

#include "framewire/graph/nodes.hpp"
#include "signals/frame_pool.hpp"

namespace framewire::detail {

/// What `bars` and `pattern` share: a video track, its buffers and its clock.
class Generator : public graph::Node {
 public:
  Result<void> open(graph::Context& context) override;
  Result<void> run() final;
  void describe(graph::NodeStatus& status) const override;

 protected:
  explicit Generator(graph::GeneratorOptions options) : options_(std::move(options)) {}

  [[nodiscard]] const VideoFormat& format() const noexcept { return options_.format; }
  [[nodiscard]] graph::Context& context() const noexcept { return *context_; }
  [[nodiscard]] graph::Pace pace() const noexcept {
    return options_.fast ? graph::Pace::unpaced : graph::Pace::live;
  }

  virtual void add_other_tracks() {}
  /// Comes ahead of the frame's time. It is also given buffers to make ready before the start.
  virtual Result<void> paint(Buffer& buffer, std::uint64_t number, Timestamp timestamp) = 0;
  /// Comes at the frame's time.
  virtual Result<void> emit(const graph::Frame& picture, const Tick& tick) = 0;

 private:
  Result<void> warm_up(FramePool& pool);
  Tick next_tick();

  graph::GeneratorOptions options_;
  graph::Context* context_ = nullptr;
  std::optional<Pacer> pacer_;
  std::optional<Tick> tick_;
  std::atomic<std::uint64_t> made_ = 0;
  std::atomic<std::uint64_t> skipped_ = 0;
};

}  // namespace framewire::detail
