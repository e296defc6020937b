#pragma once

#include <memory>
#include <vector>

#include "memory/block_pool.hpp"

namespace framewire::detail {

/// The buffers that one connection's packets land in. A packet that is delivered in a list takes
/// its buffer along, so the pool grows by as many as each such stream can hold.
class PacketPool {
 public:
  PacketPool(std::uint32_t packet_bytes, std::uint32_t posted_buffers)
      : blocks_(std::make_shared<BlockPool>(BlockShape{packet_bytes})), posted_(posted_buffers) {}

  /// Sets `count` buffers aside until `holder` has gone, and with it every payload of its own.
  Result<void> reserve(const std::shared_ptr<BlockPool>& holder, std::uint32_t count) {
    std::erase_if(claims_, [](const Claim& claim) { return claim.holder.expired(); });
    claims_.push_back({holder, count});
    std::uint32_t needed = posted_;
    for (const Claim& claim : claims_) needed += claim.count;
    return blocks_->grow_to(needed);
  }

  Result<BlockRef> loan() { return blocks_->loan(); }
  [[nodiscard]] std::vector<std::shared_ptr<Region>> regions() const { return blocks_->regions(); }

 private:
  struct Claim {
    std::weak_ptr<BlockPool> holder;
    std::uint32_t count;
  };

  std::shared_ptr<BlockPool> blocks_;
  std::uint32_t posted_;
  std::vector<Claim> claims_;
};

}  // namespace framewire::detail
