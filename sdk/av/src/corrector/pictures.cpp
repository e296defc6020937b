#include "corrector/pictures.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "framewire/frame_time.hpp"

namespace framewire::detail {
namespace {

using namespace std::chrono_literals;

/// How far a picture's time may stray before the cadence gives way. Without it, a source that
/// drifts past a tick would drop and repeat by turns.
constexpr Duration kCadenceSlack = 750us;

}  // namespace

Duration picture_period(const Arrival& picture) {
  return std::min<Duration>(frame_offset(std::get<VideoFormat>(picture.stream->format).rate, 1),
                            1s);
}

void PictureStore::add(TimedArrival picture, av::CorrectedSource& out) {
  period_ = picture_period(picture.arrival);
  // After a step back, those that lie ahead would hold the newcomer up.
  for (; !held_.empty() && held_.back().time > picture.time; ++out.dropped_pictures) {
    held_.pop_back();
  }
  held_.push_back(std::move(picture));
  if (held_.size() <= most_held_) return;
  // A source that is much faster than the ticks has pictures that none of them would show.
  const auto turn = [&](const TimedArrival& held) { return (held.time - middle_ - 1ns) / tick_; };
  const auto passed_over = std::ranges::adjacent_find(held_, {}, turn);
  if (passed_over == held_.end()) return advance(out);
  held_.erase(passed_over);
  ++out.dropped_pictures;
}

void PictureStore::clear(av::CorrectedSource& out) {
  out.dropped_pictures += held_.size();
  held_.clear();
}

void PictureStore::advance(av::CorrectedSource& out) {
  if (std::exchange(unseen_, true)) ++out.dropped_pictures;
  out.picture = std::move(held_.front().arrival);
  shown_time_ = held_.front().time;
  held_.pop_front();
}

std::size_t PictureStore::due_by(Instant time) const {
  const auto later = std::ranges::upper_bound(held_, time, {}, &TimedArrival::time);
  return static_cast<std::size_t>(later - held_.begin());
}

/// How many pictures to go on by.
std::size_t PictureStore::steady_count(Instant middle) {
  if (period_ == Duration::zero()) return due_by(middle);
  const double per_tick = static_cast<double>(tick_.count()) / static_cast<double>(period_.count());
  cadence_ += per_tick;
  // Periods are rounded to nanoseconds.
  const auto usual = static_cast<std::size_t>(std::max(cadence_ + 1e-4, 0.0));
  const std::size_t count =
      std::clamp(usual, due_by(middle - kCadenceSlack), due_by(middle + kCadenceSlack));
  cadence_ -= static_cast<double>(count);
  if (count != usual || std::abs(cadence_) < 1e-4) {
    cadence_ = count < usual ? std::max(1 - per_tick, 0.0) : 0;
  }
  return count;
}

void PictureStore::show(Instant start, av::CorrectedSource& out) {
  middle_ = start + tick_ / 2;
  for (std::size_t count = steady_count(middle_); count > 0; --count) advance(out);
  out.repeat = !std::exchange(unseen_, false) && out.picture;
  out.second_field = false;
  if (!out.repeat) return;
  const Scan scan = std::get<VideoFormat>(out.picture->stream->format).scan;
  out.second_field = (scan == Scan::top_field_first || scan == Scan::bottom_field_first) &&
                     middle_ + 2 * kCadenceSlack >= shown_time_ + period_ / 2;
}

}  // namespace framewire::detail
