#include "nodes/receive_tally.hpp"

#include <algorithm>

#include "nodes/presence.hpp"

namespace framewire::detail {

namespace {

// Senders choose the names, so what is kept of them is bounded.
constexpr std::size_t kMostRows = 16384;
constexpr std::size_t kStreamsPerRow = 16;

/// Percentiles cannot be merged, but those of the whole are no higher than the worst part's.
void keep_worst(Latency& whole, const Latency& part) {
  whole = {std::max(whole.p50, part.p50), std::max(whole.p99, part.p99),
           std::max(whole.max, part.max)};
}

}  // namespace

ReceiveTally::Row ReceiveTally::row_for(const graph::Track& track, const StreamInfo& stream) {
  const std::lock_guard lock(mutex_);
  const auto named = [&](const Entry& entry) { return entry.counts.name == track.name; };
  auto entry = std::find_if(entries_.begin(), entries_.end(), named);
  if (entry == entries_.end()) {
    if (entries_.size() <= kMostRows) {
      entries_.push_back({{.name = entries_.size() < kMostRows ? track.name : "(others)"}, {}});
    }
    entry = entries_.end() - 1;
  }
  entry->counts.peer = stream.sender_name;
  entry->counts.format = stream.format;
  if (entry->streams.empty() || entry->streams.back() != stream.id) {
    if (entry->streams.size() == kStreamsPerRow) entry->streams.pop_front();
    entry->streams.push_back(stream.id);
  }
  return static_cast<Row>(entry - entries_.begin());
}

void ReceiveTally::count(Row row, const Arrival& arrival, Instant now) {
  const std::lock_guard lock(mutex_);
  graph::StreamCounts& counts = entries_[row].counts;
  ++counts.delivered;
  if (arrival.late_by > Duration::zero()) ++counts.late;
  counts.bytes += arrival.payload.size_bytes();
  entries_[row].recent.note(now - arrival.sent_at, now);
  if (!first_) first_ = now;
  last_ = now;
}

void ReceiveTally::count(Row row, const Gap& gap) {
  const std::lock_guard lock(mutex_);
  graph::StreamCounts& counts = entries_[row].counts;
  (gap.reason == DropReason::corrupt ? counts.corrupt : counts.dropped) += gap.count;
}

void ReceiveTally::set_reconnects(std::uint64_t reconnects) {
  const std::lock_guard lock(mutex_);
  reconnects_ = reconnects;
}

void ReceiveTally::describe(const Status& receiver, graph::NodeStatus& status) const {
  std::map<StreamId, const StreamStatus*> measured;
  for (const StreamStatus& stream : receiver.streams) measured[stream.id] = &stream;
  status.peers = receiver.peers;
  status.pool_bytes = receiver.pool_bytes;

  const std::lock_guard lock(mutex_);
  for (const Entry& entry : entries_) {
    graph::StreamCounts& counts = status.streams.emplace_back(entry.counts);
    counts.recent_latency = entry.recent.worst(now());
    for (const StreamId id : entry.streams) {
      const auto stream = measured.find(id);
      if (stream == measured.end()) continue;
      keep_worst(counts.latency, stream->second->latency);
      counts.copied_bytes += stream->second->copied_bytes;
    }
  }
  status.reconnects = reconnects_;
  status.active = last_ - first_.value_or(last_);
}

}  // namespace framewire::detail
