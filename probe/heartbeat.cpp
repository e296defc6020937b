#include "probe/heartbeat.hpp"

#include <algorithm>

namespace framewire::probe {
namespace {

using std::chrono::milliseconds;

constexpr int kPingsPerTimeout = 6;

/// No real clock comes near this, and sums of readings within it cannot overflow.
Duration plausible(std::int64_t nanoseconds) {
  constexpr std::int64_t kLimit = std::int64_t{1} << 61;
  return Duration(std::clamp(nanoseconds, -kLimit, kLimit));
}

}  // namespace

Heartbeat::Heartbeat(Duration silence_timeout, Duration peer_silence_timeout, Instant now)
    : timeout_(silence_timeout),
      interval_(
          std::clamp<Duration>(std::min(silence_timeout, peer_silence_timeout) / kPingsPerTimeout,
                               milliseconds(2), milliseconds(500))),
      last_heard_(now),
      next_ping_(now) {}

void Heartbeat::on_pong(const Pong& pong, Instant now) noexcept {
  const Duration sent = plausible(pong.ping_sent_ns);
  if (sent.count() < 0 || sent > now.time_since_epoch()) return;
  last_answered_ = std::max(last_answered_, Instant(sent));
  round_trip_ = now.time_since_epoch() - sent;
  samples_[sample_count_++ % samples_.size()] = {
      .round_trip = round_trip_, .offset = plausible(pong.answered_ns) - sent - round_trip_ / 2};

  // The quickest exchange waited least in queues. If it cannot tell the clocks apart, they are
  // most likely one clock, and no estimate beats zero.
  const Sample& best = *std::min_element(
      samples_.begin(), samples_.end(),
      [](const Sample& left, const Sample& right) { return left.round_trip < right.round_trip; });
  offset_ = std::chrono::abs(best.offset) <= best.round_trip / 2 ? Duration{} : best.offset;
}

Pong Heartbeat::answer(const Ping& ping, Instant now) noexcept {
  return {.ping_sent_ns = ping.sent_ns, .answered_ns = now.time_since_epoch().count()};
}

std::optional<Ping> Heartbeat::on_timer(Instant now) noexcept {
  if (now < next_ping_) return std::nullopt;
  // Time in which we ourselves did not run, as in a paused machine, is not the peer's silence.
  const Duration overslept = now - next_ping_;
  if (overslept > interval_) last_heard_ = std::min(now, last_heard_ + overslept);
  next_ping_ = now + interval_;
  return Ping{.sent_ns = now.time_since_epoch().count()};
}

Instant Heartbeat::next_deadline() const noexcept {
  return std::min(next_ping_, last_heard_ + timeout_);
}

Instant Heartbeat::to_local(std::int64_t peer_ns, Instant now) const noexcept {
  return std::clamp(Instant(plausible(peer_ns) - offset_), Instant{}, now);
}

}  // namespace framewire::probe
