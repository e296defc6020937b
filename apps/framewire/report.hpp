#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framewire/graph/status.hpp"

namespace framewire::command {

/// A graph's status as its user sees it: the streams that crossed a transport, with what the other
/// nodes found wrong with them.
struct Summary {
  std::string adapter{};  ///< Several are joined by "+".
  std::vector<PeerStatus> peers{};
  std::vector<graph::StreamCounts> streams{};
  Duration active{};
  std::uint64_t reconnects = 0;
  std::optional<double> progress{};
  std::string stall{};  ///< The cause, if a node has stalled.

  [[nodiscard]] double gbps() const noexcept;
};

Summary summarize(const graph::GraphStatus& status);

/// The document that --report writes.
std::string to_json(const Summary& summary, const Result<void>& result);

std::string status_line(const Summary& summary);
std::string stream_line(const graph::StreamCounts& stream);

}  // namespace framewire::command
