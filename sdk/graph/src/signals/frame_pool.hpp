#pragma once

#include <vector>

#include "framewire/graph/node.hpp"
#include "framewire/pool.hpp"

namespace framewire::detail {

/// A source's buffers. A source cannot know how many of them its consumers may keep, so unless it
/// is unpaced, and meant to wait, the pool grows when it runs dry. It then stays at that size.
class FramePool {
 public:
  FramePool(std::uint64_t buffer_bytes, graph::Pace pace);

  /// How many buffers it has before it grows.
  [[nodiscard]] std::uint32_t depth() const noexcept { return options_.depth; }

  /// An empty Buffer if the graph stops first.
  Result<Buffer> loan(const graph::Context& context);

 private:
  PoolOptions options_;
  std::size_t most_pools_;
  std::vector<Pool> pools_;
};

}  // namespace framewire::detail
