#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <string>
#include <utility>

#include "framewire/graph/status.hpp"
#include "framewire/sender.hpp"
#include "nodes/recent_latency.hpp"

namespace framewire::detail {

/// What a `send` node adds to the library's counts. Thread-safe.
class SendTally {
 public:
  void set_deadline(const std::string& stream, std::optional<Duration> deadline);
  void note_activity() noexcept;
  void note_completion(const Completion& completion);
  /// A payload that the sender never took, as the node gave up waiting for room.
  void note_unsent(StreamId stream);
  [[nodiscard]] bool has_begun() const noexcept { return first_.load() != Instant(); }

  /// What passed before a receiver first came is not its loss. Later calls for it do nothing.
  void note_arrival(PeerId receiver, const Status& sender);

  void describe(const Status& sender, graph::NodeStatus& status) const;

 private:
  std::atomic<Instant> first_{};
  std::atomic<Instant> last_{};

  mutable std::mutex mutex_;
  std::map<PeerId, std::map<StreamId, std::uint64_t>> before_joining_;
  std::map<StreamId, std::uint64_t> unsent_;
  std::map<std::string, std::optional<Duration>> deadlines_;
  std::map<std::pair<PeerId, StreamId>, RecentLatency> recent_;
};

}  // namespace framewire::detail
