#include "nodes/declined_streams.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "nodes/presence.hpp"

namespace framewire::detail {

namespace {
constexpr Duration kLookEvery = std::chrono::milliseconds(500);
}

void DeclinedStreams::observe(ReceiverOptions& options) {
  options.admit = [this, admit = std::move(options.admit)](const StreamInfo& stream,
                                                           StreamIntake& intake) {
    note_change();
    if (!admit || admit(stream, intake)) return true;
    const std::lock_guard lock(mutex_);
    unwanted_.insert(stream.id);
    return false;
  };
}

void DeclinedStreams::note_change() {
  const std::lock_guard lock(mutex_);
  last_look_ = now() + 2 * kLookEvery;
}

bool DeclinedStreams::is_look_due() {
  const std::lock_guard lock(mutex_);
  if (next_look_ >= last_look_ || now() < next_look_) return false;
  next_look_ = now() + kLookEvery;
  return true;
}

DeclinedStreams::Findings DeclinedStreams::look(const Status& receiver) {
  Findings found;
  std::set<StreamId> declined;
  StreamId newest{};
  const std::lock_guard lock(mutex_);
  for (const StreamStatus& stream : receiver.streams) {
    newest = std::max(newest, stream.id);
    if (stream.declined.empty()) continue;
    declined.insert(stream.id);
    const auto sender = std::ranges::find(receiver.peers, stream.peer, &PeerStatus::id);
    if (unwanted_.contains(stream.id) || sender == receiver.peers.end()) continue;
    if (!counted_.contains(stream.id)) found.fresh.emplace_back(stream, sender->name);
    if (stream.ended || stream.superseded || !is_up(sender->state)) continue;
    found.trouble = fmt::format("stream \"{}\" is declined: {}", stream.name, stream.declined);
    last_look_ = now() + 2 * kLookEvery;
  }
  std::erase_if(unwanted_, [&](StreamId id) { return id <= newest && !declined.contains(id); });
  counted_ = std::move(declined);
  return found;
}

}  // namespace framewire::detail
