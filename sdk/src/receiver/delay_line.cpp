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

/// Whether a stream that begins must wait for this event.
bool clears_the_way(const ReceiverEvent& event, const StreamInfo& stream) {
  if (const auto* change = std::get_if<ConnectionEvent>(&event))
    return change->peer == stream.sender;
  const auto* news = std::get_if<StreamEvent>(&event);
  return news != nullptr && news->stream->source == stream.source &&
         (news->change == StreamChange::superseded || news->change == StreamChange::ended);
}

}  // namespace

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
  stream.sender = event.stream->sender;
  bool begins = is_new;
  if constexpr (std::is_same_v<Event, StreamEvent>) begins |= event.change == StreamChange::resumed;
  if (begins) {
    for (const Waiting& waiting : heap_) {
      if (clears_the_way(waiting.notice.event, *event.stream)) due = std::max(due, waiting.due);
    }
  }
  if constexpr (std::is_same_v<Event, Arrival>) {
    const Placement placed = stream.timeline.place(
        {.origin = event.stream->lineage.origin, .timestamp = event.timestamp, .arrived = now});
    due = std::max(due, later_by(now, delay_ - std::min(placed.jitter, delay_)));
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
