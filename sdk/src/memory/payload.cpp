#include "framewire/payload.hpp"

#include <algorithm>

#include "memory/block.hpp"
#include "memory/block_pool.hpp"

namespace framewire {
namespace detail {

void Block::hold(std::span<const Segment> list, MemoryOwner list_owner) {
  segments.clear();
  size_bytes = 0;
  for (const Segment segment : list) {
    if (segment.empty()) continue;
    segments.push_back(segment);
    size_bytes += segment.size();
  }
  owner = std::move(list_owner);
}

void BlockRelease::operator()(Block* block) const noexcept {
  if (block->references.fetch_sub(1, std::memory_order_acq_rel) != 1) return;
  block->owner.reset();
  block->parts.clear();
  if (const std::shared_ptr<BlockPool> home = std::move(block->home)) {
    home->give_back(*block);
  } else {
    delete block;
  }
}

}  // namespace detail

std::span<std::byte> Buffer::bytes() const noexcept {
  return block_ ? block_->memory.first(block_->size_bytes) : std::span<std::byte>{};
}

std::uint64_t Buffer::capacity_bytes() const noexcept { return block_ ? block_->memory.size() : 0; }

bool Buffer::resize(std::uint64_t bytes) noexcept {
  if (!block_ || bytes > block_->memory.size()) return false;
  block_->hold(block_->memory.first(bytes));
  return true;
}

bool Buffer::is_fresh() const noexcept { return block_ && block_->fresh; }

Payload::Payload(Buffer&& buffer) noexcept : block_(std::move(detail::BlockAccess::of(buffer))) {}

Payload Payload::wrap(std::span<const Segment> segments, MemoryOwner owner) {
  auto block = std::make_unique<detail::Block>();
  block->references = 1;
  block->hold(segments, std::move(owner));
  return detail::BlockAccess::wrap<Payload>(detail::BlockRef(block.release()));
}

Payload Payload::share() const noexcept {
  return block_ ? detail::BlockAccess::wrap<Payload>(detail::share(block_)) : Payload();
}

std::uint64_t Payload::size_bytes() const noexcept { return block_ ? block_->size_bytes : 0; }

std::span<const Segment> Payload::segments() const noexcept {
  return block_ ? std::span<const Segment>(block_->segments) : std::span<const Segment>{};
}

Segment Payload::bytes() const noexcept {
  return segments().size() == 1 ? segments().front() : Segment{};
}

std::uint64_t Payload::copy_to(std::span<std::byte> target,
                               std::uint64_t offset_bytes) const noexcept {
  std::uint64_t copied = 0;
  for (const Segment segment : segments()) {
    if (copied == target.size()) break;
    const std::uint64_t skipped = std::min<std::uint64_t>(offset_bytes, segment.size());
    offset_bytes -= skipped;
    const std::uint64_t count = std::min(segment.size() - skipped, target.size() - copied);
    std::copy_n(segment.data() + skipped, count, target.data() + copied);
    copied += count;
  }
  return copied;
}

}  // namespace framewire
