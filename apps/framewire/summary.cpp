#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "report.hpp"

namespace framewire::command {

namespace {

bool is_transport(const graph::NodeStatus& node) {
  return node.type == "send" || node.type == "receive";
}

void add_faults(std::vector<Summary::Stream>& streams, const graph::StreamCounts& found) {
  if (found.dropped == 0 && found.corrupt == 0) return;
  bool matched = false;
  for (graph::StreamCounts& stream : streams) {
    if (stream.name != found.name) continue;
    stream.dropped += found.dropped;
    stream.corrupt += found.corrupt;
    matched = true;
  }
  if (!matched) streams.push_back({found});
}

std::string adapters_of(const std::vector<PeerStatus>& peers) {
  std::set<std::string> names;
  for (const PeerStatus& peer : peers) {
    for (const PathStatus& path : peer.paths) names.insert(path.adapter);
  }
  std::string text;
  for (const std::string& name : names) text.append(text.empty() ? "" : "+").append(name);
  return text;
}

double milliseconds(Duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

}  // namespace

double Summary::gbps() const noexcept {
  double bytes = 0;
  for (const Stream& stream : streams) {
    if (stream.adds_to_rate) bytes += static_cast<double>(stream.bytes);
  }
  return active > Duration::zero() ? bytes * 8 / static_cast<double>(active.count()) : 0;
}

Summary summarize(const graph::GraphStatus& status) {
  Summary summary;
  for (const graph::NodeStatus& node : status.nodes) {
    if (node.progress) summary.progress = node.progress;
    if (node.state == graph::NodeState::stalled) summary.stall = node.cause;
    if (!is_transport(node)) continue;
    summary.peers.insert(summary.peers.end(), node.peers.begin(), node.peers.end());
    for (const graph::StreamCounts& stream : node.streams) summary.streams.push_back({stream});
    summary.active = std::max(summary.active, node.active);
    summary.reconnects += node.reconnects;
  }
  for (const graph::NodeStatus& node : status.nodes) {
    if (is_transport(node)) continue;
    for (const graph::StreamCounts& found : node.streams) add_faults(summary.streams, found);
  }
  summary.adapter = adapters_of(summary.peers);
  return summary;
}

Summary summarize_by_node(const graph::GraphStatus& status) {
  Summary summary = summarize(status);
  std::set<std::string_view> senders;
  for (const graph::NodeStatus& node : status.nodes) {
    if (node.type == "send") senders.insert(node.name);
  }
  // What a sender gives to a receiver in the same graph has crossed only once.
  std::set<std::string_view> echoes;
  for (const graph::LinkStatus& link : status.links) {
    if (senders.contains(link.link.from)) {
      echoes.insert(link.link.to);
    } else {
      summary.links.push_back(link);
    }
  }
  summary.streams.clear();
  for (const graph::NodeStatus& node : status.nodes) {
    for (const graph::StreamCounts& stream : node.streams) {
      if (!is_transport(node) && stream.delivered + stream.dropped + stream.corrupt == 0) continue;
      summary.streams.push_back(
          {stream, node.name, is_transport(node) && !echoes.contains(node.name)});
    }
  }
  return summary;
}

std::string nodes_line(const graph::GraphStatus& status) {
  std::map<graph::NodeState, std::size_t> counts;
  for (const graph::NodeStatus& node : status.nodes) ++counts[node.state];
  const auto progress = summarize(status).progress;
  std::string line = progress ? fmt::format("{:3.0f}%  nodes:", *progress * 100) : "nodes:";
  for (const auto& [state, count] : counts) line += fmt::format(" {} {}", count, to_string(state));
  return status.has_loss() ? line + "  frames have been lost" : line;
}

std::string event_line(const graph::Event& event) {
  std::string line = event.node;
  if (event.state) line.append(": ").append(to_string(*event.state));
  return event.text.empty() ? line : line + ": " + event.text;
}

std::string status_line(const Summary& summary) {
  if (!summary.stall.empty()) return "stalled: " + summary.stall;
  if (summary.streams.empty() || summary.active == Duration::zero()) return "waiting for a peer";
  std::uint64_t lost = 0;
  for (const graph::StreamCounts& stream : summary.streams) lost += stream.dropped + stream.corrupt;
  const graph::StreamCounts& first = summary.streams.front();
  return fmt::format("{}{}  {} {}  {:.2f} Gb/s  {:.2f} ms  late {}  lost {}",
                     summary.progress ? fmt::format("{:3.0f}%  ", *summary.progress * 100) : "",
                     summary.adapter, first.name, first.delivered, summary.gbps(),
                     milliseconds(first.latency.p50), first.late, lost);
}

std::string stream_line(const Summary::Stream& stream) {
  return fmt::format(
      "{}{} ({}): {} delivered, {} late, {} dropped, {} corrupt{}{}",
      stream.node.empty() ? "" : stream.node + ": ", stream.name, to_string(stream.format),
      stream.delivered, stream.late, stream.dropped, stream.corrupt,
      stream.unconfirmed != 0 ? fmt::format(", {} unconfirmed", stream.unconfirmed) : "",
      stream.delivered != 0 && stream.latency.max != Duration::zero()
          ? fmt::format("; median {:.2f} ms", milliseconds(stream.latency.p50))
          : "");
}

}  // namespace framewire::command
