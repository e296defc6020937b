#pragma once

#include <cstddef>
#include <deque>
#include <list>
#include <map>
#include <mutex>
#include <optional>
#include <string>

#include "framewire/graph/status.hpp"
#include "framewire/receiver_events.hpp"
#include "nodes/recent_latency.hpp"

namespace framewire::detail {

/// What a `receive` node has passed on. It counts by track name, so a sender that restarts carries
/// on its predecessor's figures. Thread-safe.
class ReceiveCounts {
  /// What only the library can measure of a stream.
  struct Measured {
    StreamId stream{};
    Latency latency{};
    std::uint64_t copied_bytes = 0;

    void add_to(graph::StreamCounts& counts) const;
  };
  struct Entry {
    graph::StreamCounts counts;
    std::deque<Measured> latest{};  // Earlier streams of this name are part of `counts`.
    RecentLatency recent{};
  };

 public:
  /// Valid from open() to close().
  using Row = std::list<Entry>::iterator;

  Row open(const std::string& name);
  void follow(Row row, const StreamInfo& stream);
  void close(Row row);

  void count(Row row, const Arrival& arrival, Instant now);
  void count(Row row, const graph::Loss& lost);
  void set_reconnects(std::uint64_t reconnects);

  void measure(const Status& receiver);
  void describe(graph::NodeStatus& status) const;

 private:
  mutable std::mutex mutex_;
  std::list<Entry> entries_;
  std::map<std::string, Row> by_name_;
  std::deque<Row> closed_;
  std::optional<graph::StreamCounts> others_;
  std::optional<Instant> first_;
  Instant last_{};
  std::uint64_t reconnects_ = 0;
};

}  // namespace framewire::detail
