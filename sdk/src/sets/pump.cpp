// The only part of frame sets that reads a clock or waits.

#include <algorithm>

#include "framewire/frame_set.hpp"
#include "framewire/receiver.hpp"
#include "media/time_math.hpp"
#include "sets/source.hpp"

namespace framewire {
namespace {

Instant pump_time() { return std::chrono::steady_clock::now(); }

/// Takes a receiver's events. Those already queued are taken even when time is up, since it is then
/// the caller who was slow and not the sender; but only so many, lest a flood never end.
class EventPump {
 public:
  explicit EventPump(Receiver& receiver) noexcept : receiver_(receiver) {}

  std::optional<ReceiverEvent> next_until(Instant limit) {
    const Duration left = detail::elapsed(pump_time(), limit);
    if (left <= Duration::zero() && ++overdue_ > kMostOverdue) return std::nullopt;
    return receiver_.next(std::max(left, Duration::zero()));
  }

 private:
  static constexpr std::size_t kMostOverdue = 4096;
  Receiver& receiver_;
  std::size_t overdue_ = 0;
};

}  // namespace

std::optional<FrameSet> FrameSetAssembler::next(Receiver& receiver, Duration timeout) {
  const Instant limit = detail::later_by(pump_time(), timeout);
  EventPump pump(receiver);
  while (true) {
    if (auto whole = pop(Instant{})) return whole;
    const Instant wake = std::min(limit, next_deadline().value_or(limit));
    if (auto event = pump.next_until(wake)) {
      push(*std::move(event), pump_time());
      continue;
    }
    const Instant now = pump_time();
    const bool closed = now < wake;
    if (auto set = pop(closed ? Instant::max() : now)) return set;
    if (closed || now >= limit) return std::nullopt;
  }
}

std::vector<FrameSet> FrameSynchronizer::sets_at(Receiver& receiver, Timestamp time,
                                                 Duration timeout) {
  const Instant limit = detail::later_by(pump_time(), timeout);
  sources_->asked = time;
  EventPump pump(receiver);
  while (auto event = pump.next_until(has_all(time) ? Instant{} : limit)) {
    push(*std::move(event));
  }
  return sets_at(time);
}

}  // namespace framewire
