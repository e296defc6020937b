#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <mutex>
#include <vector>

#include "framewire/graph/graph.hpp"
#include "runtime/taps.hpp"

namespace framewire::detail {

/// What the nodes of one graph share: its stop flag, its outcome and its events. Thread-safe.
class GraphControl {
 public:
  GraphControl(Engine engine, graph::GraphOptions options);

  [[nodiscard]] const Engine& engine() const noexcept { return engine_; }
  graph::TrackId next_track_id() noexcept { return graph::TrackId{++last_track_id_}; }

  /// The node is interrupted when the graph stops, and counts as running until node_finished().
  void node_opened(graph::Node& node);
  void node_finished();
  bool wait_finished(Duration timeout);

  void stop() noexcept;
  [[nodiscard]] bool stopping() const noexcept { return stopping_; }
  bool sleep_until(Instant moment);

  /// Stops the graph. The first error is its result.
  void fail(const Error& error);
  Result<void> result() const;

  void publish(graph::Event event);
  [[nodiscard]] std::vector<graph::Event> events() const;

  Taps& taps() noexcept { return taps_; }

 private:
  Engine engine_;
  graph::GraphOptions options_;
  std::atomic<std::uint64_t> last_track_id_ = 0;
  std::atomic<bool> stopping_ = false;

  std::mutex interrupt_mutex_;  // Never taken by what a node calls with a lock of its own held.
  std::vector<graph::Node*> opened_;

  Taps taps_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::size_t running_ = 0;
  Result<void> result_;
  std::deque<graph::Event> events_;
};

}  // namespace framewire::detail
