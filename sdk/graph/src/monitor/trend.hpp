#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "framewire/time.hpp"

namespace framewire::detail::monitor {

/// How a counter has grown, from its readings.
class Growth {
 public:
  void note(std::uint64_t count, Instant now) {
    if (!readings_.empty() && count < readings_.back().count) readings_.clear();
    if (count > (readings_.empty() ? 0 : readings_.back().count)) grew_at_ = now;
    readings_.push_back({count, now});
    while (readings_.size() > 2 && now - readings_[1].time >= kWindow) readings_.pop_front();
  }

  /// Over the last two seconds.
  [[nodiscard]] double per_second() const {
    if (readings_.size() < 2) return 0;
    const std::chrono::duration<double> span = readings_.back().time - readings_.front().time;
    return static_cast<double>(readings_.back().count - readings_.front().count) / span.count();
  }

  [[nodiscard]] bool grew_since(Instant moment) const { return grew_at_ && *grew_at_ >= moment; }

 private:
  static constexpr Duration kWindow = std::chrono::seconds(2);

  struct Reading {
    std::uint64_t count;
    Instant time;
  };
  std::deque<Reading> readings_;
  std::optional<Instant> grew_at_;
};

/// The worst latency of each of the last 120 seconds.
class LatencyHistory {
 public:
  void note(std::optional<Duration> latency, Instant now) {
    const std::int64_t second = now.time_since_epoch() / std::chrono::seconds(1);
    const auto passed = static_cast<std::size_t>(std::min(second - second_, kSeconds));
    second_ = second;
    seconds_.erase(seconds_.begin(), seconds_.begin() + static_cast<std::ptrdiff_t>(passed));
    seconds_.resize(kSeconds);
    seconds_.back() = std::max(seconds_.back(), latency);
  }

  [[nodiscard]] const std::vector<std::optional<Duration>>& seconds() const { return seconds_; }

 private:
  static constexpr std::int64_t kSeconds = 120;

  std::int64_t second_ = 0;
  std::vector<std::optional<Duration>> seconds_ = std::vector<std::optional<Duration>>(kSeconds);
};

}  // namespace framewire::detail::monitor
