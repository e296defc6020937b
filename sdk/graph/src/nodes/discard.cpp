#include "framewire/graph/nodes.hpp"

namespace framewire::graph {

namespace {

class DiscardNode final : public Node {
 public:
  [[nodiscard]] NodeTraits traits() const noexcept override {
    return {.type = "discard", .has_inputs = true, .may_block = false};
  }
  Result<void> open(Context& /*context*/) override { return {}; }
};

}  // namespace

std::unique_ptr<Node> make_discard() { return std::make_unique<DiscardNode>(); }

}  // namespace framewire::graph
