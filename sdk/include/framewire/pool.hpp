#pragma once

#include <cstdint>
#include <memory>

#include "framewire/export.hpp"
#include "framewire/payload.hpp"
#include "framewire/result.hpp"
#include "framewire/time.hpp"

namespace framewire {

namespace detail {
class BlockPool;
}

struct PoolOptions {
  std::uint64_t buffer_bytes = 0;
  std::uint32_t depth = 8;
  /// A power of two, up to 2 MiB. At least 64 readable bytes follow every buffer.
  std::uint32_t alignment_bytes = 64;
  /// Start in memory that `shm://` can share. Otherwise the pool moves there when one of its
  /// buffers first meets such a receiver, and the buffers then on loan are copied once.
  bool shareable = false;
};

/// Buffers that any stream of any sender can send without a copy. Every stream has a pool of its
/// own; this one is for a producer that feeds several, or none. Safe to call from any thread.
class FRAMEWIRE_API Pool {
 public:
  static Result<Pool> create(const PoolOptions& options);

  /// The buffer that came back last, or Errc::full if none is free within `timeout`.
  Result<Buffer> loan(Duration timeout = {}) const;

  [[nodiscard]] std::uint32_t free_buffers() const;

 private:
  explicit Pool(std::shared_ptr<detail::BlockPool> blocks) noexcept;
  std::shared_ptr<detail::BlockPool> blocks_;
};

}  // namespace framewire
