#include "framewire/clock.hpp"

#include <ctime>
#include <thread>

#include "framewire/frame_time.hpp"
#include "media/tai.hpp"
#include "media/time_math.hpp"

namespace framewire {
namespace {

Duration read_kernel_clock(clockid_t clock) noexcept {
  timespec time{};  // Stays 0 where a sandbox lacks the clock.
  ::clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Duration(time.tv_nsec);
}

detail::TaiReading read_host_tai() noexcept {
  const Duration kernel_tai = read_kernel_clock(CLOCK_TAI);
  return detail::tai_from(kernel_tai, read_kernel_clock(CLOCK_REALTIME));
}

/// The monotonic clock is read after `reading` was, so the result is never early.
Instant instant_from(Timestamp reading, Timestamp time) {
  return detail::later_by<Instant>(std::chrono::steady_clock::now(),
                                   detail::elapsed(reading, time));
}

}  // namespace

std::string_view to_string(ClockSource source) noexcept {
  switch (source) {
    case ClockSource::kernel_tai: return "kernel TAI";
    case ClockSource::system_utc: return "system UTC + 37 s";
    case ClockSource::house: return "house clock";
  }
  return "unknown";
}

Timestamp Clock::now() const { return house_ ? house_() : read_host_tai().time; }

ClockSource Clock::source() const noexcept {
  return house_ ? ClockSource::house : read_host_tai().source;
}

Instant Clock::instant_of(Timestamp time) const { return instant_from(now(), time); }

Result<Pacer> Pacer::create(PacerOptions options) {
  if (!detail::is_known(options.rate)) {
    return Error::fixed(Errc::invalid_argument, "a pacer needs a rate above 0");
  }
  if (options.max_lag < Duration::zero()) {
    return Error::fixed(Errc::invalid_argument, "a pacer's max_lag cannot be negative");
  }
  return Pacer(std::move(options));
}

Tick Pacer::next() {
  const Rational rate = options_.rate;
  const Timestamp now = options_.clock.now();
  const std::int64_t upcoming = detail::saturate(detail::Int128{frame_at(rate, now)} + 1);
  const std::int64_t planned = next_frame_.value_or(upcoming);
  const bool behind = detail::elapsed(frame_time(rate, planned), now) > options_.max_lag;
  const bool set_back = detail::elapsed(now, last_reading_) > options_.max_lag;
  const std::int64_t frame = behind || set_back ? upcoming : planned;
  next_frame_ = detail::saturate(detail::Int128{frame} + 1);
  last_reading_ = now;
  const Timestamp timestamp = frame_time(rate, frame);
  return {.frame = frame,
          .timestamp = timestamp,
          .due = instant_from(now, timestamp),
          .skipped = detail::saturate(detail::Int128{frame} - planned)};
}

Tick Pacer::wait() {
  const Tick tick = next();
  std::this_thread::sleep_until(tick.due);
  return tick;
}

}  // namespace framewire
