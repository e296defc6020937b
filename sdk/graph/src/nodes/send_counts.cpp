#include "nodes/send_counts.hpp"

#include <algorithm>

#include "nodes/other_streams.hpp"
#include "nodes/presence.hpp"

namespace framewire::detail {

namespace {

template <typename Map>
typename Map::mapped_type value_of(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : typename Map::mapped_type();
}

std::string label_of(const PeerStatus& receiver) {
  return receiver.paths.empty() ? receiver.name : receiver.paths[0].url;
}

graph::StreamCounts counts_of(const StreamStatus& stream, std::string peer, std::uint64_t excused) {
  const std::uint64_t dropped = stream.dropped.total() - stream.dropped.corrupt;
  return {.name = stream.name.empty() ? kOtherStreams : stream.name,
          .peer = std::move(peer),
          .format = stream.format,
          .delivered = stream.delivered,
          .late = stream.late,
          .dropped = dropped - std::min(excused, dropped),
          .corrupt = stream.dropped.corrupt,
          .unconfirmed = stream.unconfirmed,
          .bytes = stream.bytes,
          .copied_bytes = stream.copied_bytes,
          .latency = stream.latency};
}

/// The entry of Status::forgotten that has the counts of a stream of this name.
std::string forgotten_as(const std::string& name, const Status& sender) {
  return std::ranges::count(sender.forgotten, name, &StreamStatus::name) != 0 ? name : "";
}

std::set<std::pair<PeerId, StreamId>> routes_of(const Status& sender) {
  std::set<std::pair<PeerId, StreamId>> routes;
  for (const StreamStatus& stream : sender.streams) routes.emplace(stream.peer, stream.id);
  return routes;
}

}  // namespace

void SendCounts::set_deadline(const std::string& stream, std::optional<Duration> deadline) {
  const std::lock_guard lock(mutex_);
  deadlines_[stream] = deadline;
}

void SendCounts::note_end(const std::string& stream) {
  const std::lock_guard lock(mutex_);
  if (deadlines_.size() > kMostPastNames) deadlines_.erase(stream);
}

void SendCounts::note_activity() noexcept {
  last_ = now();
  if (!has_begun()) first_ = last_.load();
}

void SendCounts::note_completion(const Completion& completion) {
  if (completion.outcome != Outcome::delivered && completion.outcome != Outcome::late) return;
  const Instant time = now();
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = recent_.try_emplace({completion.peer, completion.stream});
  entry->second.note(completion.latency, time);
  if (is_new) std::erase_if(recent_, [&](const auto& old) { return !old.second.worst(time); });
}

void SendCounts::note_refused(const graph::Track& track, std::uint64_t count) {
  const std::lock_guard lock(mutex_);
  const bool has_row = refused_.size() < kMostPastNames || refused_.contains(track.name);
  const std::string name = has_row ? track.name : kOtherStreams;
  graph::StreamCounts& counts = refused_[name];
  if (counts.dropped == 0) counts = {.name = name, .format = has_row ? track.format : Format()};
  counts.dropped += count;
}

void SendCounts::note_counted(StreamId stream, std::uint64_t count, const Status& sender) {
  const std::lock_guard lock(mutex_);
  fold_forgotten(sender);
  for (const StreamStatus& route : sender.streams) {
    if (route.id == stream) excuse(route, count);
  }
}

void SendCounts::note_arrival(PeerId receiver, const Status& sender) {
  const std::lock_guard lock(mutex_);
  if (!joined_.insert(receiver).second) return;
  fold_forgotten(sender);
  for (const StreamStatus& stream : sender.streams) {
    if (stream.peer == receiver) excuse(stream, stream.dropped.disconnected);
  }
  // Receivers that dial in come and go without end, so those that the library forgets go here too.
  std::erase_if(joined_, [&](PeerId peer) {
    return peer != receiver && std::ranges::count(sender.peers, peer, &PeerStatus::id) == 0;
  });
}

void SendCounts::finish() {
  const std::lock_guard lock(mutex_);
  is_finished_ = true;
}

void SendCounts::excuse(const StreamStatus& stream, std::uint64_t count) {
  if (count == 0) return;
  Excused& excused = excused_[{stream.peer, stream.id}];
  excused = {stream.name, excused.count + count};
}

void SendCounts::fold_forgotten(const Status& sender) {
  if (excused_.empty()) return;
  const auto listed = routes_of(sender);
  std::erase_if(excused_, [&](const auto& entry) {
    if (listed.contains(entry.first)) return false;
    excused_forgotten_[forgotten_as(entry.second.name, sender)] += entry.second.count;
    ++folds_;
    return true;
  });
}

void SendCounts::describe(const Sender& sender, graph::NodeStatus& status) const {
  if (const Instant first = first_; first != Instant()) status.active = last_.load() - first;
  // The I/O thread gives the status and takes the lock, so the two cannot be had in one step.
  for (;;) {
    const std::uint64_t folds = folds_;
    const Status snapshot = sender.status();
    const std::lock_guard lock(mutex_);
    if (folds == folds_) return add_streams(snapshot, status);
  }
}

void SendCounts::add_streams(const Status& sender, graph::NodeStatus& status) const {
  status.peers = sender.peers;
  status.pool_bytes = sender.pool_bytes;
  std::map<PeerId, std::string> labels;
  for (const PeerStatus& peer : sender.peers) labels[peer.id] = label_of(peer);
  // With one destination the past stays under its label, so that no metric of it falls.
  const auto is_like_first = [&](const auto& label) {
    return label.second == labels.begin()->second;
  };
  const std::string common =
      !labels.empty() && std::ranges::all_of(labels, is_like_first) ? labels.begin()->second : "";

  auto excused_forgotten = excused_forgotten_;
  const auto listed = routes_of(sender);
  for (const auto& [route, excused] : excused_) {
    if (!listed.contains(route))
      excused_forgotten[forgotten_as(excused.name, sender)] += excused.count;
  }
  for (const StreamStatus& sum : sender.forgotten) {
    status.streams.push_back(counts_of(sum, common, excused_forgotten[sum.name]));
  }
  for (const auto& [name, counts] : refused_) status.streams.emplace_back(counts).peer = common;

  for (const StreamStatus& stream : sender.streams) {
    const Route route(stream.peer, stream.id);
    const bool may_yet_join = !is_finished_ && !joined_.contains(stream.peer);
    graph::StreamCounts& counts = status.streams.emplace_back(counts_of(
        stream, labels[stream.peer],
        value_of(excused_, route).count + (may_yet_join ? stream.dropped.disconnected : 0)));
    counts.deadline = value_of(deadlines_, stream.name);
    counts.recent_latency = value_of(recent_, route).worst(now());
  }
}

}  // namespace framewire::detail
