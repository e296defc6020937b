#pragma once

#include <cstddef>
#include <deque>
#include <mutex>
#include <optional>
#include <vector>

#include "framewire/graph/status.hpp"
#include "framewire/receiver_events.hpp"
#include "nodes/recent_latency.hpp"

namespace framewire::detail {

/// What a `receive` node has passed on. It counts by track name, so a sender that restarts carries
/// on its predecessor's figures. Thread-safe.
class ReceiveTally {
 public:
  using Row = std::size_t;

  Row row_for(const graph::Track& track, const StreamInfo& stream);
  void count(Row row, const Arrival& arrival, Instant now);
  void count(Row row, const Gap& gap);
  void set_reconnects(std::uint64_t reconnects);

  /// Takes what only the library can measure from `receiver`.
  void describe(const Status& receiver, graph::NodeStatus& status) const;

 private:
  struct Entry {
    graph::StreamCounts counts;
    std::deque<StreamId> streams;  // The latest that have gone by this name.
    RecentLatency recent{};
  };

  mutable std::mutex mutex_;
  std::vector<Entry> entries_;
  std::optional<Instant> first_;
  Instant last_{};
  std::uint64_t reconnects_ = 0;
};

}  // namespace framewire::detail
