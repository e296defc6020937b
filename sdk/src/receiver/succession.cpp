#include "receiver/succession.hpp"

#include <algorithm>

namespace framewire::detail {
namespace {

bool is_connected(const RemoteSender& sender) { return sender.tracker().connections() != 0; }

bool holds_source_named(const RemoteSender& sender, const std::string& name) {
  return sender.source() && sender.tracker().name() == name;
}

/// 100 ms by default. Whoever allows for longer stalls waits longer, but within the time that the
/// newcomer allows for connecting.
Duration patience_for_an_answer(const ConnectionOptions& options) {
  return std::min<Duration>(
      {options.silence_timeout / 9, options.stage_timeout / 3, std::chrono::seconds(1)});
}

}  // namespace

Succession::Succession(std::list<RemoteSender>& senders, const ConnectionOptions& options)
    : senders_(senders), patience_(patience_for_an_answer(options)) {}

bool Succession::is_unresponsive(const RemoteSender& sender, Instant now) const {
  const auto since = sender.silent_since();
  if (!since || !is_connected(sender)) return false;
  Duration round_trip{};
  for (const PathStatus& path : sender.tracker().status().paths) {
    round_trip = std::max(round_trip, path.round_trip);
  }
  return now >= *since + patience_ + std::min(round_trip, patience_);
}

bool Succession::vet(const PeerInfo& peer, Instant since, Instant now) {
  const auto instance = [](const RemoteSender& sender) { return sender.tracker().instance(); };
  if (std::ranges::find(senders_, peer.instance, instance) != senders_.end()) return true;
  bool is_known = true;
  for (RemoteSender& sender : senders_) {
    if (!holds_source_named(sender, peer.name) || !is_connected(sender)) continue;
    sender.challenge(since);
    is_known &= !sender.silent_since() || is_unresponsive(sender, now);
  }
  return is_known;
}

RemoteSender* Succession::predecessor_of(const std::string& name, Instant now) const {
  RemoteSender* last_to_leave = nullptr;
  for (RemoteSender& sender : senders_) {
    if (!holds_source_named(sender, name)) continue;
    if (is_unresponsive(sender, now)) return &sender;
    // A source that was only lent to a sender who had come back is nobody's first choice.
    const bool is_better = last_to_leave == nullptr || sender.source() == sender.home() ||
                           last_to_leave->source() != last_to_leave->home();
    if (!is_connected(sender) && is_better) last_to_leave = &sender;
  }
  return last_to_leave;
}

RemoteSender* Succession::holder_of(SourceId source) const {
  const auto found = std::ranges::find_if(senders_, [&](const RemoteSender& sender) {
    return sender.source() && sender.source()->id() == source;
  });
  return found == senders_.end() ? nullptr : &*found;
}

void Succession::on_arrival(RemoteSender& sender, const PeerInfo& peer, Instant now) {
  if (sender.home()) return sender.come_back();
  RemoteSender* const predecessor = predecessor_of(peer.name, now);
  sender.stand_for(predecessor != nullptr ? predecessor->supersede() : nullptr);
}

void Succession::on_departure(const RemoteSender& sender) {
  for (RemoteSender& other : senders_) {
    // One that has yet to show any life comes back when it does.
    const bool is_awake = is_connected(other) && (other.source() || !other.silent_since());
    if (is_awake && other.home() == sender.source()) other.come_back();
  }
}

}  // namespace framewire::detail
