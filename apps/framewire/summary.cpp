#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "report.hpp"

namespace framewire::command {

namespace {

bool is_transport(const graph::NodeStatus& node) {
  return node.type == "send" || node.type == "receive";
}

void add_faults(std::vector<graph::StreamCounts>& streams, const graph::StreamCounts& found) {
  if (found.dropped == 0 && found.corrupt == 0) return;
  bool matched = false;
  for (graph::StreamCounts& stream : streams) {
    if (stream.name != found.name) continue;
    stream.dropped += found.dropped;
    stream.corrupt += found.corrupt;
    matched = true;
  }
  if (!matched) streams.push_back(found);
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
  for (const graph::StreamCounts& stream : streams) bytes += static_cast<double>(stream.bytes);
  return active > Duration::zero() ? bytes * 8 / static_cast<double>(active.count()) : 0;
}

Summary summarize(const graph::GraphStatus& status) {
  Summary summary;
  for (const graph::NodeStatus& node : status.nodes) {
    if (node.progress) summary.progress = node.progress;
    if (node.state == graph::NodeState::stalled) summary.stall = node.cause;
    if (!is_transport(node)) continue;
    summary.peers.insert(summary.peers.end(), node.peers.begin(), node.peers.end());
    summary.streams.insert(summary.streams.end(), node.streams.begin(), node.streams.end());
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

std::string stream_line(const graph::StreamCounts& stream) {
  return fmt::format(
      "{} ({}): {} delivered, {} late, {} dropped, {} corrupt{}; median {:.2f} ms", stream.name,
      to_string(stream.format), stream.delivered, stream.late, stream.dropped, stream.corrupt,
      stream.unconfirmed != 0 ? fmt::format(", {} unconfirmed", stream.unconfirmed) : "",
      milliseconds(stream.latency.p50));
}

}  // namespace framewire::command
