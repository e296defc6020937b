#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <optional>

#include "framewire/time.hpp"

namespace framewire::detail {

/// The worst latency of the present half second and the one before. Reading it changes nothing,
/// so any number of observers see the same.
class RecentLatency {
 public:
  void note(Duration latency, Instant now) noexcept {
    const std::int64_t period = period_of(now);
    if (period != period_) {
      earlier_ = period == period_ + 1 ? latest_ : std::nullopt;
      latest_.reset();
      period_ = period;
    }
    latest_ = std::max(latest_.value_or(Duration::zero()), latency);
  }

  [[nodiscard]] std::optional<Duration> worst(Instant now) const noexcept {
    const std::int64_t age = period_of(now) - period_;
    if (age > 1) return std::nullopt;
    return age == 1 ? latest_ : std::max(earlier_, latest_);
  }

 private:
  static std::int64_t period_of(Instant moment) noexcept {
    return moment.time_since_epoch() / std::chrono::milliseconds(500);
  }

  std::int64_t period_ = 0;
  std::optional<Duration> latest_;
  std::optional<Duration> earlier_;
};

}  // namespace framewire::detail
