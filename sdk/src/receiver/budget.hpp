#pragma once

#include <atomic>
#include <cstdint>
#include <memory>

#include "base/pinned.hpp"

namespace framewire::detail {

/// Bytes of pool memory that are in use. Safe to use from any thread.
using Meter = std::atomic<std::uint64_t>;

/// Counts on a meter for as long as it lives.
class Charge : Pinned {
 public:
  Charge(std::shared_ptr<Meter> meter, std::uint64_t bytes) noexcept
      : meter_(std::move(meter)), bytes_(bytes) {
    *meter_ += bytes_;
  }
  ~Charge() { *meter_ -= bytes_; }

 private:
  std::shared_ptr<Meter> meter_;
  std::uint64_t bytes_;
};

/// A limit on pool memory: a receiver's, or one sender's share of it.
struct Budget {
  std::uint64_t limit_bytes = 0;
  /// The pools that streams are using.
  std::shared_ptr<Meter> active = std::make_shared<Meter>(0);
  /// Those, and the old ones that stay while the application holds a payload of theirs.
  std::shared_ptr<Meter> mapped = std::make_shared<Meter>(0);

  [[nodiscard]] std::uint64_t room_in_time() const noexcept { return limit_bytes - *active; }
  [[nodiscard]] std::uint64_t room_now() const noexcept { return limit_bytes - *mapped; }
};

}  // namespace framewire::detail
