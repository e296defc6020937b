#include "monitor/traffic.hpp"

#include <algorithm>
#include <optional>

#include "nodes/silence.hpp"

namespace framewire::detail::monitor {

namespace {

constexpr std::string_view kSilenceCause = "payloads have stopped passing";

/// A second more than a `receive` node allows, so that its own cause is the one that shows.
std::optional<Duration> patience_with(const graph::Link& link, const graph::NodeStatus& from) {
  std::optional<Duration> least;
  bool has_tracks = false;
  for (const graph::TrackRef& track : from.outputs) {
    if (!link.stream.empty() && link.stream != track->name) continue;
    has_tracks = true;
    const auto allowed = silence_allowed(track->format);
    if (allowed) least = std::min(*allowed, least.value_or(*allowed));
  }
  if (!has_tracks) least = kLeastSilence;
  return least ? std::optional(*least + std::chrono::seconds(1)) : std::nullopt;
}

}  // namespace

void Traffic::note(graph::GraphStatus& status, Instant now) {
  struct Ends {
    graph::NodeStatus* node = nullptr;
    std::optional<bool> all_silent{};
  };
  std::map<std::string_view, Ends> ends;
  for (graph::NodeStatus& node : status.nodes) ends[node.name].node = &node;

  for (const graph::LinkStatus& counted : status.links) {
    const graph::Link& link = counted.link;
    Meter& meter = meters_[{link.from, link.to, link.stream}];
    meter.bytes.note(counted.bytes, now);
    meter.frames.note(counted.frames, now);
    meter.has_carried = counted.frames != 0;
    const graph::NodeStatus& from = *ends.at(link.from).node;
    if (!meter.has_carried || from.state == graph::NodeState::finished) continue;
    const auto patience = patience_with(link, from);
    meter.is_silent = patience && !meter.frames.grew_since(now - *patience);
    for (Ends* end : {&ends.at(link.from), &ends.at(link.to)}) {
      end->all_silent = end->all_silent.value_or(true) && meter.is_silent;
    }
  }
  for (const auto& [name, end] : ends) {
    if (end.all_silent != true || end.node->state != graph::NodeState::running) continue;
    end.node->state = graph::NodeState::stalled;
    end.node->cause = kSilenceCause;
  }
}

Part Traffic::part_of(const graph::Link& link, const graph::NodeStatus* from) const {
  const auto found = meters_.find({link.from, link.to, link.stream});
  if (from == nullptr || found == meters_.end()) return {};
  const Meter& meter = found->second;
  Condition condition{state_of(from->state), from->cause};
  if (condition.state == State::running && !meter.has_carried) condition = {State::waiting};
  if (condition.state == State::running && meter.is_silent) {
    condition = {State::stalled, std::string(kSilenceCause)};
  }
  return {.condition = condition, .bits_per_second = 8 * meter.bytes.per_second()};
}

}  // namespace framewire::detail::monitor
