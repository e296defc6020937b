#include "base/errors.hpp"
#include "plan/design.hpp"

namespace framewire::detail {

namespace {

void move_to_loopback(Crossing& crossing, Meeting& meeting) {
  meeting.any_port = true;
  for (std::string& url : crossing.receive.receiver.from) url = "tcp://127.0.0.1:0";
}

Result<void> add_crossing(graph::Graph& graph, const GraphDesign& design, std::size_t index,
                          const std::shared_ptr<Audience>& audience) {
  const graph::PlannedLink& planned = design.plan.links[index];
  const bool sends = design.nodes[design.links[index].from].here;
  const bool receives = design.nodes[design.links[index].to].here;
  Crossing crossing = *design.links[index].crossing;
  const auto meeting = sends && receives ? std::make_shared<Meeting>() : nullptr;
  if (meeting) crossing.receive.stay = false;
  if (meeting && crossing.rehearsed) move_to_loopback(crossing, *meeting);

  if (sends) {
    FRAMEWIRE_TRY(graph.add(planned.send_node, make_sending_end(crossing.send, audience, meeting)));
    FRAMEWIRE_TRY(graph.link({planned.link.from, planned.send_node, planned.link.stream}));
  }
  if (receives) {
    FRAMEWIRE_TRY(graph.add(planned.receive_node, make_receiving_end(crossing.receive, meeting)));
    FRAMEWIRE_TRY(graph.link({planned.receive_node, planned.link.to}));
  }
  return meeting ? graph.link({planned.send_node, planned.receive_node}) : Result<void>();
}

}  // namespace

Result<void> assemble(const GraphDesign& design, graph::Graph& graph) {
  FRAMEWIRE_TRY(design.runnable);
  // Each node calls the next, on one thread's stack.
  constexpr std::size_t kLongestChain = 1000;
  if (design.longest_chain > kLongestChain) {
    return fail(Errc::limit_exceeded, "a chain of {} nodes is past the limit of {} for one process",
                design.longest_chain, kLongestChain);
  }
  const auto audience = std::make_shared<Audience>();
  for (std::size_t index = 0; index < design.nodes.size(); ++index) {
    if (!design.nodes[index].here) continue;
    auto node = design.nodes[index].make(audience);
    FRAMEWIRE_TRY(node);
    FRAMEWIRE_TRY(graph.add(design.plan.nodes[index].name, std::move(*node)));
  }
  for (std::size_t index = 0; index < design.links.size(); ++index) {
    if (design.links[index].crossing) {
      FRAMEWIRE_TRY(add_crossing(graph, design, index, audience));
    } else if (design.nodes[design.links[index].from].here) {
      FRAMEWIRE_TRY(graph.link(design.plan.links[index].link));
    }
  }
  return {};
}

}  // namespace framewire::detail
