#include "lines.hpp"

#include <fmt/core.h>

#include <map>

namespace framewire::command {

namespace {

double milliseconds(Duration duration) {
  return std::chrono::duration<double, std::milli>(duration).count();
}

}  // namespace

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
