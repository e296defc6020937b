#pragma once

#include <array>
#include <atomic>
#include <cstdint>

#include "framewire/statistics.hpp"

namespace framewire::detail {

/// Latencies in buckets that are 1/32 of their value wide. Safe to use from any thread.
class Histogram {
 public:
  void record(Duration latency) noexcept;
  [[nodiscard]] Latency summary() const noexcept;

 private:
  static constexpr std::size_t kBuckets = 40 * 32;

  std::array<std::atomic<std::uint64_t>, kBuckets> counts_{};
  std::atomic<std::int64_t> max_ns_ = 0;
};

}  // namespace framewire::detail
