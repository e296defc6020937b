#pragma once

#include <atomic>
#include <map>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include "framewire/graph/status.hpp"
#include "framewire/sender.hpp"
#include "nodes/recent_latency.hpp"

namespace framewire::detail {

/// What a `send` node adds to the library's counts, and takes from them. Thread-safe.
class SendCounts {
 public:
  void set_deadline(const std::string& stream, std::optional<Duration> deadline);
  void note_end(const std::string& stream);
  void note_activity() noexcept;
  void note_completion(const Completion& completion);
  [[nodiscard]] bool has_begun() const noexcept { return first_.load() != Instant(); }

  /// Payloads of a track for which the sender has no stream.
  void note_refused(const graph::Track& track, std::uint64_t count);
  /// The stream is about to skip so many that note_refused() has counted.
  void note_counted(StreamId stream, std::uint64_t count, const Status& sender);

  /// What passed before a receiver first came is not its loss. Later calls for it do nothing.
  void note_arrival(PeerId receiver, const Status& sender);
  /// Only now is it known that a receiver that has not come has lost what passed.
  void finish();

  void describe(const Sender& sender, graph::NodeStatus& status) const;

 private:
  using Route = std::pair<PeerId, StreamId>;
  /// Drops that the library counts, and the node does not.
  struct Excused {
    std::string name;
    std::uint64_t count = 0;
  };

  void excuse(const StreamStatus& stream, std::uint64_t count);
  void fold_forgotten(const Status& sender);
  void add_streams(const Status& sender, graph::NodeStatus& status) const;

  std::atomic<Instant> first_{};
  std::atomic<Instant> last_{};
  std::atomic<std::uint64_t> folds_ = 0;

  mutable std::mutex mutex_;
  bool is_finished_ = false;
  std::set<PeerId> joined_;
  std::map<Route, Excused> excused_;
  std::map<std::string, std::uint64_t> excused_forgotten_;  // By the names in Status::forgotten.
  std::map<std::string, graph::StreamCounts> refused_;
  std::map<std::string, std::optional<Duration>> deadlines_;
  std::map<Route, RecentLatency> recent_;
};

}  // namespace framewire::detail
