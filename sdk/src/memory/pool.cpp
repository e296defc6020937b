#include "framewire/pool.hpp"

#include "base/errors.hpp"
#include "memory/block_pool.hpp"

namespace framewire {

Result<Pool> Pool::create(const PoolOptions& options) {
  constexpr std::uint64_t kMaxBufferBytes = std::uint64_t{1} << 40;
  FRAMEWIRE_TRY(detail::check_pool_settings(options.depth, options.alignment_bytes));
  if (options.depth == 0 || options.buffer_bytes == 0 || options.buffer_bytes > kMaxBufferBytes) {
    return detail::fail(Errc::invalid_argument,
                        "a pool needs at least one buffer of 1 byte to 1 TiB, not {} of {} bytes",
                        options.depth, options.buffer_bytes);
  }
  auto shape = detail::BlockShape::of(options.buffer_bytes, options.alignment_bytes);
  if (options.shareable) shape.backing = detail::Backing::shared;
  auto blocks = detail::BlockPool::create(shape, options.depth);
  FRAMEWIRE_TRY(blocks);
  return Pool(*std::move(blocks));
}

Pool::Pool(std::shared_ptr<detail::BlockPool> blocks) noexcept : blocks_(std::move(blocks)) {}

Result<Buffer> Pool::loan(Duration timeout) const {
  auto block = blocks_->loan(timeout);
  FRAMEWIRE_TRY(block);
  return detail::BlockAccess::wrap<Buffer>(*std::move(block));
}

std::uint32_t Pool::free_buffers() const { return blocks_->free_count(); }

}  // namespace framewire
