#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "framewire/payload.hpp"
#include "memory/region.hpp"

namespace framewire::detail {

class BlockPool;

/// What a Buffer or Payload refers to: a list of segments, and whatever keeps them valid.
/// Only the holder of its one reference changes it.
struct Block {
  std::atomic<std::uint32_t> references = 0;
  std::shared_ptr<BlockPool> home;  ///< Set while it is on loan from a pool.
  std::uint32_t index = 0;          ///< Its place in that pool.

  /// Its own memory, if it has any.
  std::shared_ptr<Region> region;
  std::span<std::byte> memory;
  bool fresh = true;
  /// The kernel or a peer may still read `memory`, so the pool replaces it before the next loan.
  std::atomic<bool> retired = false;
  bool passed_on = false;  ///< See BlockPool::may_pass_on(). Its pool's lock guards it.

  std::vector<Segment> segments;
  std::uint64_t size_bytes = 0;
  /// What segments outside `memory` lie in.
  MemoryOwner owner;
  std::vector<BlockRef> parts;

  /// Makes the payload one segment.
  void hold(Segment bytes) {
    segments.assign(1, bytes);
    size_bytes = bytes.size();
  }

  /// Makes the payload these segments, less the empty ones.
  void hold(std::span<const Segment> list, MemoryOwner list_owner);

  /// Memory of the application's is its own to reuse, and is never lent.
  void retire() noexcept { retired = is_the_librarys(); }

  [[nodiscard]] bool is_the_librarys() const noexcept {
    return holds_own_memory() && region->backing != Backing::user;
  }

  /// Whether the payload lies in the block's own memory.
  [[nodiscard]] bool holds_own_memory() const noexcept {
    return region && segments.size() == 1 && segments.front().data() == memory.data();
  }
};

/// Another reference to the block.
inline BlockRef share(const BlockRef& block) noexcept {
  block->references.fetch_add(1, std::memory_order_relaxed);
  return BlockRef(block.get());
}

/// For a payload that a device may still read after its connection has gone. The result keeps its
/// bytes as they are, and where it can lets the block itself be used again.
inline MemoryOwner set_aside(const BlockRef& block) {
  if (block->is_the_librarys()) {
    block->retire();
    return block->region->mapping;
  }
  if (!block->region && block->parts.empty()) return block->owner;
  return std::make_shared<BlockRef>(share(block));
}

/// The library's way into the public handles.
struct BlockAccess {
  static BlockRef& of(Buffer& buffer) noexcept { return buffer.block_; }
  static BlockRef& of(Payload& payload) noexcept { return payload.block_; }

  template <typename Handle>
  static Handle wrap(BlockRef block) noexcept {
    Handle handle;
    handle.block_ = std::move(block);
    return handle;
  }
};

}  // namespace framewire::detail
