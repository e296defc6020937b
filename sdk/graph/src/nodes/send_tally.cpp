#include "nodes/send_tally.hpp"

#include <algorithm>

#include "nodes/presence.hpp"

namespace framewire::detail {

namespace {

template <typename Map>
typename Map::mapped_type value_of(const Map& map, const typename Map::key_type& key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : typename Map::mapped_type();
}

std::string name_of(PeerId receiver, const Status& sender) {
  for (const PeerStatus& peer : sender.peers) {
    if (peer.id == receiver) return peer.paths.empty() ? peer.name : peer.paths[0].url;
  }
  return {};
}

}  // namespace

void SendTally::set_deadline(const std::string& stream, std::optional<Duration> deadline) {
  const std::lock_guard lock(mutex_);
  deadlines_[stream] = deadline;
}

void SendTally::note_activity() noexcept {
  last_ = now();
  if (!has_begun()) first_ = last_.load();
}

void SendTally::note_completion(const Completion& completion) {
  if (completion.outcome != Outcome::delivered && completion.outcome != Outcome::late) return;
  const Instant time = now();
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = recent_.try_emplace({completion.peer, completion.stream});
  entry->second.note(completion.latency, time);
  if (is_new) std::erase_if(recent_, [&](const auto& old) { return !old.second.worst(time); });
}

void SendTally::note_unsent(StreamId stream) {
  const std::lock_guard lock(mutex_);
  ++unsent_[stream];
}

void SendTally::note_arrival(PeerId receiver, const Status& sender) {
  const std::lock_guard lock(mutex_);
  const auto [entry, is_new] = before_joining_.try_emplace(receiver);
  if (!is_new) return;
  for (const StreamStatus& stream : sender.streams) {
    if (stream.peer == receiver) entry->second[stream.id] = stream.dropped.disconnected;
  }
  if (sender.peers.empty()) return;
  // Receivers that dial in come and go without end, so those that the library forgets go here too.
  std::erase_if(before_joining_, [&](const auto& joined) {
    return joined.first != receiver &&
           std::none_of(sender.peers.begin(), sender.peers.end(),
                        [&](const PeerStatus& peer) { return peer.id == joined.first; });
  });
}

void SendTally::describe(const Status& sender, graph::NodeStatus& status) const {
  status.peers = sender.peers;
  status.pool_bytes = sender.pool_bytes;
  if (const Instant first = first_; first != Instant()) status.active = last_.load() - first;
  const std::lock_guard lock(mutex_);
  for (const StreamStatus& stream : sender.streams) {
    const std::uint64_t early = value_of(value_of(before_joining_, stream.peer), stream.id);
    const std::uint64_t dropped = stream.dropped.total() - stream.dropped.corrupt;
    status.streams.push_back(
        {.name = stream.name,
         .peer = name_of(stream.peer, sender),
         .format = stream.format,
         .delivered = stream.delivered,
         .late = stream.late,
         .dropped = dropped - std::min(early, dropped) + value_of(unsent_, stream.id),
         .corrupt = stream.dropped.corrupt,
         .unconfirmed = stream.unconfirmed,
         .bytes = stream.bytes,
         .copied_bytes = stream.copied_bytes,
         .latency = stream.latency,
         .deadline = value_of(deadlines_, stream.name),
         .recent_latency = value_of(recent_, {stream.peer, stream.id}).worst(now())});
  }
}

}  // namespace framewire::detail
