#include "signals/frame_pool.hpp"

#include <algorithm>

#include "base/errors.hpp"

namespace framewire::detail {

FramePool::FramePool(std::uint64_t buffer_bytes, graph::Pace pace, std::uint64_t most_bytes)
    : options_{.buffer_bytes = buffer_bytes, .depth = depth_for(buffer_bytes)} {
  const std::uint64_t fitting = most_bytes / (buffer_bytes * options_.depth);
  most_pools_ = pace == graph::Pace::unpaced ? 1 : std::clamp<std::size_t>(fitting, 2, 256);
}

Result<Buffer> FramePool::loan(const graph::Context& context) {
  for (;;) {
    for (const Pool& pool : pools_) {
      if (auto buffer = pool.loan()) return buffer;
    }
    if (pools_.size() < most_pools_) {
      auto pool = Pool::create(options_);
      FRAMEWIRE_TRY(pool);
      return pools_.emplace_back(std::move(*pool)).loan();
    }
    if (context.stopping()) break;
    // Only one pool can be waited on, and the next buffer may come back to any.
    auto buffer = pools_.front().loan(std::chrono::milliseconds(pools_.size() == 1 ? 100 : 1));
    if (buffer || buffer.error().code() != Errc::full) return buffer;
  }
  return Buffer();
}

}  // namespace framewire::detail
