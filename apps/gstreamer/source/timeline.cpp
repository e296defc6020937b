#include "source/timeline.hpp"

#include <algorithm>

namespace framewire::gst {
namespace {

using namespace std::chrono_literals;

/// Timestamps that run further ahead than this at once belong to a clock that was set.
constexpr Duration kLongestStep = 5s;
/// Lateness that passes sooner is jitter.
constexpr Duration kLateSpell = 500ms;
/// A peer's timestamps may be anything; within this, no sum here overflows.
constexpr Duration kFarthestTime{std::int64_t{3} << 60};

}  // namespace

Anchor Anchors::choose(Key key, Duration offset, const std::function<bool(const Anchor&)>& fits) {
  const std::lock_guard lock(mutex_);
  std::erase_if(newest_, [](const auto& entry) { return entry.second.expired(); });
  Anchor anchor = newest_[key].lock();
  if (anchor && fits(anchor)) return anchor;
  anchor = std::make_shared<std::atomic<Duration>>(offset);
  newest_[key] = anchor;
  return anchor;
}

Placement Timeline::place(const Landing& landing) {
  const Duration time =
      std::clamp(landing.timestamp.time_since_epoch(), -kFarthestTime / 8, kFarthestTime);
  const bool fresh = breaks_off(landing, time);
  if (fresh) {
    drop_anchor(landing, time);
  } else if (resync_) {
    follow_drift(landing, time);
  }
  const Duration offset = *anchor_;
  const bool moved = std::exchange(offset_, offset) != offset;
  stream_ = landing.stream;
  time_ = time;
  arrived_ = landing.arrived;
  start_ = std::clamp(time + offset, start_, kFarthestTime);
  end_ = start_ + std::min(landing.duration, kFarthestTime - start_);
  return {start_, fresh || moved || landing.after_gap};
}

bool Timeline::breaks_off(const Landing& landing, Duration time) const {
  if (landing.stream != stream_ || time <= time_) return true;
  return resync_ && (time - time_) - (landing.arrived - arrived_) > kLongestStep + (end_ - start_);
}

// Another of the sender's streams may have met the same start or break first.
void Timeline::drop_anchor(const Landing& landing, Duration time) {
  const Duration earliest = std::max(landing.arrived, end_);
  const bool unstamped = landing.stream == stream_ && time == time_;
  anchor_ = anchors_.choose(landing.origin, earliest - time, [&](const Anchor& newest) {
    if (newest == anchor_ || unstamped) return false;
    const Duration ahead = time + newest->load() - earliest;
    return (!stream_ && !resync_) || std::chrono::abs(ahead) < kLongestStep;
  });
  late_.reset();
}

void Timeline::follow_drift(const Landing& landing, Duration time) {
  Duration offset = *anchor_;
  // If another stream has just moved the anchor, what was measured against the old one is void.
  if (offset != offset_) late_.reset();
  const Duration lateness = landing.arrived - (time + offset);
  if (landing.after_gap && -lateness > latency_) {
    // Payloads wait for their time for so long that a live sender has had to drop some.
    anchor_->compare_exchange_strong(offset, offset + lateness);
  }
  if (lateness <= latency_ || landing.held_up) return late_.reset();
  if (!late_) late_ = {landing.arrived, lateness};
  late_->least = std::min(late_->least, lateness);
  if (landing.arrived - late_->began < kLateSpell) return;
  anchor_->compare_exchange_strong(offset, offset + late_->least);
  late_.reset();
}

}  // namespace framewire::gst
