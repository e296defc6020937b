#include "receiver/delay_line.hpp"

#include <algorithm>
#include <tuple>

#include "media/time_math.hpp"

namespace framewire::detail {
namespace {

PeerId sender_of(const ReceiverEvent& any) {
  return std::visit(
      []<typename Event>(const Event& event) {
        if constexpr (std::is_same_v<Event, ConnectionEvent>) {
          return event.peer;
        } else {
          return event.stream->sender;
        }
      },
      any);
}

}  // namespace

Duration DelayLine::LeastTransit::excess(Timestamp timestamp, Instant now) noexcept {
  constexpr std::chrono::seconds kPeriod{2};
  const Duration transit = elapsed(timestamp, Timestamp(now.time_since_epoch()));
  const bool jumped_back = timestamp < last_timestamp_;
  if (jumped_back || now >= period_end_) {
    last_period_ = jumped_back ? transit : this_period_;
    this_period_ = transit;
    period_end_ = now + kPeriod;
  }
  last_timestamp_ = timestamp;
  this_period_ = std::min(this_period_, transit);
  return Duration(saturate(Int128{transit.count()} - std::min(this_period_, last_period_).count()));
}

bool DelayLine::Waiting::leaves_after(const Waiting& left, const Waiting& right) noexcept {
  return std::tie(left.due, left.serial) > std::tie(right.due, right.serial);
}

Instant DelayLine::schedule(const ConnectionEvent& event, Instant now) {
  Instant due = now;
  for (const Waiting& waiting : heap_) {
    if (sender_of(waiting.notice.event) == event.peer) due = std::max(due, waiting.due);
  }
  for (auto& [id, stream] : streams_) {
    if (stream.sender == event.peer) stream.last_due = due;
  }
  return due;
}

template <typename Event>
Instant DelayLine::schedule(const Event& event, Instant now) {
  const auto [place, is_new] = streams_.try_emplace(event.stream->id);
  StreamPace& stream = place->second;
  Instant due = std::max(now, stream.last_due);
  if (is_new) {
    stream.sender = event.stream->sender;
    for (const Waiting& waiting : heap_) {
      const auto* change = std::get_if<ConnectionEvent>(&waiting.notice.event);
      if (change != nullptr && change->peer == stream.sender) due = std::max(due, waiting.due);
    }
  }
  if constexpr (std::is_same_v<Event, Arrival>) {
    const Duration excess = stream.transit.excess(event.timestamp, now);
    due = std::max(due, later_by(now, delay_ - std::min(excess, delay_)));
  }
  stream.last_due = due;
  if constexpr (std::is_same_v<Event, StreamEvent>) {
    if (event.change == StreamChange::ended) streams_.erase(place);
  }
  return due;
}

void DelayLine::push(Notice notice, Instant now) {
  const Instant due =
      std::visit([&](const auto& kind) { return schedule(kind, now); }, notice.event);
  heap_.push_back({due, serial_++, std::move(notice)});
  std::ranges::push_heap(heap_, Waiting::leaves_after);
}

std::optional<Notice> DelayLine::pop(Instant now) {
  if (heap_.empty() || heap_.front().due > now) return std::nullopt;
  std::ranges::pop_heap(heap_, Waiting::leaves_after);
  std::optional<Notice> notice(std::move(heap_.back().notice));
  heap_.pop_back();
  return notice;
}

std::optional<Instant> DelayLine::next_deadline() const noexcept {
  return heap_.empty() ? std::nullopt : std::optional(heap_.front().due);
}

}  // namespace framewire::detail
