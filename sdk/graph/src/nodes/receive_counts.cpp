#include "nodes/receive_counts.hpp"

#include <algorithm>

#include "nodes/other_streams.hpp"
#include "nodes/presence.hpp"

namespace framewire::detail {

namespace {
constexpr std::size_t kStreamsPerRow = 16;
}

// Percentiles cannot be merged, but those of the whole are no higher than the worst part's.
void ReceiveCounts::Measured::add_to(graph::StreamCounts& counts) const {
  Latency& whole = counts.latency;
  whole = {std::max(whole.p50, latency.p50), std::max(whole.p99, latency.p99),
           std::max(whole.max, latency.max)};
  counts.copied_bytes += copied_bytes;
}

ReceiveCounts::Row ReceiveCounts::open(const std::string& name) {
  const std::lock_guard lock(mutex_);
  const auto [known, is_new] = by_name_.try_emplace(name);
  if (is_new) known->second = entries_.insert(entries_.end(), {{.name = name}});
  std::erase(closed_, known->second);
  return known->second;
}

void ReceiveCounts::follow(Row row, const StreamInfo& stream) {
  const std::lock_guard lock(mutex_);
  row->counts.peer = stream.sender_name;
  row->counts.format = stream.format;
  if (std::ranges::find(row->latest, stream.id, &Measured::stream) != row->latest.end()) return;
  row->latest.push_back({stream.id});
  if (row->latest.size() <= kStreamsPerRow) return;
  row->latest.front().add_to(row->counts);
  row->latest.pop_front();
}

void ReceiveCounts::close(Row row) {
  const std::lock_guard lock(mutex_);
  closed_.push_back(row);
  if (closed_.size() <= kMostPastNames) return;
  const Row oldest = closed_.front();
  closed_.pop_front();
  if (!others_) others_ = {.name = kOtherStreams};
  *others_ += oldest->counts;
  for (const Measured& stream : oldest->latest) stream.add_to(*others_);
  by_name_.erase(oldest->counts.name);
  entries_.erase(oldest);
}

void ReceiveCounts::count(Row row, const Arrival& arrival, Instant now) {
  const std::lock_guard lock(mutex_);
  graph::StreamCounts& counts = row->counts;
  ++counts.delivered;
  if (arrival.late_by > Duration::zero()) ++counts.late;
  counts.bytes += arrival.payload.size_bytes();
  row->recent.note(now - arrival.sent_at, now);
  if (!first_) first_ = now;
  last_ = now;
}

void ReceiveCounts::count(Row row, const graph::Loss& lost) {
  const std::lock_guard lock(mutex_);
  (lost.reason == DropReason::corrupt ? row->counts.corrupt : row->counts.dropped) += lost.count;
}

void ReceiveCounts::set_reconnects(std::uint64_t reconnects) {
  const std::lock_guard lock(mutex_);
  reconnects_ = reconnects;
}

void ReceiveCounts::measure(const Status& receiver) {
  std::map<StreamId, const StreamStatus*> listed;
  for (const StreamStatus& stream : receiver.streams) listed[stream.id] = &stream;
  const std::lock_guard lock(mutex_);
  for (Entry& entry : entries_) {
    for (Measured& measured : entry.latest) {
      const auto found = listed.find(measured.stream);
      if (found == listed.end()) continue;
      measured.latency = found->second->latency;
      measured.copied_bytes = std::max(measured.copied_bytes, found->second->copied_bytes);
    }
  }
}

void ReceiveCounts::describe(graph::NodeStatus& status) const {
  const std::lock_guard lock(mutex_);
  for (const Entry& entry : entries_) {
    graph::StreamCounts& counts = status.streams.emplace_back(entry.counts);
    counts.recent_latency = entry.recent.worst(now());
    for (const Measured& stream : entry.latest) stream.add_to(counts);
  }
  if (others_) status.streams.push_back(*others_);
  status.reconnects = reconnects_;
  status.active = last_ - first_.value_or(last_);
}

}  // namespace framewire::detail
