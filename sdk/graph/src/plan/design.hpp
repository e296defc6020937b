#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "framewire/graph/graph_file.hpp"
#include "framewire/graph/nodes.hpp"
#include "nodes/crossing.hpp"

namespace framewire::detail {

/// Makes a node for one run of a graph.
using NodeMaker =
    std::function<Result<std::unique_ptr<graph::Node>>(const std::shared_ptr<Audience>&)>;

/// The two ends of a link with `via`.
struct Crossing {
  graph::SendNodeOptions send;
  graph::ReceiveNodeOptions receive;
  /// Its addresses are other machines', but both ends run here: it crosses loopback instead.
  bool rehearsed = false;
  /// What the adapters pin besides the frames.
  std::uint64_t sender_buffer_bytes = 0;
  std::uint64_t receiver_buffer_bytes = 0;
};

/// All that it takes to build a checked graph. The vectors run parallel to those of the plan.
struct GraphDesign {
  struct Node {
    NodeMaker make;
    bool here = false;
  };
  struct Link {
    std::size_t from = 0;
    std::size_t to = 0;
    std::shared_ptr<const Crossing> crossing;
  };

  std::vector<graph::Problem> problems;
  bool has_errors = false;
  graph::Plan plan;
  std::vector<Node> nodes;
  std::vector<Link> links;
  /// The most nodes that a frame or a change of tracks passes in one call.
  std::size_t longest_chain = 0;
  Result<void> runnable;
};

Result<void> assemble(const GraphDesign& design, graph::Graph& graph);

}  // namespace framewire::detail
