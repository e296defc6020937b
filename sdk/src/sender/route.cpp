#include "sender/route.hpp"

#include <algorithm>

#include "base/waiting.hpp"
#include "io/worker.hpp"

namespace framewire::detail {

Route::Route(RouteOwner& owner, PeerId peer)
    : owner_(owner), status_{.id = owner.traits().id, .peer = peer, .name = owner.traits().name} {
  queue_.reserve(owner.traits().depth + 1);
}

void Route::add(const Parcel& parcel) {
  const Label& label = parcel;
  queue_.push({.parcel = {label, share(parcel.block)}});
  const std::size_t newest = queue_.size() - 1;
  if (parcel.revision->number == declined_revision_) return drop(newest, DropReason::declined);
  if (owner_.traits().slow_receiver == SlowReceiver::drop) {
    if (legs_.empty()) return drop(newest, DropReason::disconnected);
    if (queue_.size() > owner_.traits().depth) {
      std::size_t oldest_unsent = 0;
      while (queue_[oldest_unsent].carriers != 0) ++oldest_unsent;
      drop(oldest_unsent, DropReason::slow_receiver);
    }
  }
  notify();
}

void Route::notify() {
  for (Leg& leg : legs_) leg.link.on_ready(leg);
}

Parcel* Route::find(std::uint64_t sequence) {
  const std::size_t position = position_of(sequence);
  const bool found = position < queue_.size() && queue_[position].parcel.sequence == sequence;
  return found ? &queue_[position].parcel : nullptr;
}

std::size_t Route::position_of(std::uint64_t sequence) const {
  std::size_t low = 0;
  for (std::size_t high = queue_.size(); low < high;) {
    const std::size_t middle = (low + high) / 2;
    if (queue_[middle].parcel.sequence < sequence) {
      low = middle + 1;
    } else {
      high = middle;
    }
  }
  return low;
}

std::optional<DropReason> Route::reason_to_drop(const Entry& entry, Instant now) const {
  const Parcel& parcel = entry.parcel;
  if (entry.carriers != 0) return std::nullopt;
  if (parcel.abandoned) return DropReason::abandoned;
  if (owner_.traits().drop_late && parcel.deadline &&
      now >= after(parcel.sent_at, *parcel.deadline)) {
    return DropReason::deadline;
  }
  return std::nullopt;
}

Instant Route::weed(Instant now) {
  Instant next = kNever;
  for (std::size_t position = 0; position < queue_.size();) {
    const Entry& entry = queue_[position];
    if (const auto reason = reason_to_drop(entry, now)) {
      drop(position, *reason);
      notify();
      continue;
    }
    if (entry.carriers == 0 && owner_.traits().drop_late && entry.parcel.deadline) {
      next = std::min(next, after(entry.parcel.sent_at, *entry.parcel.deadline));
    }
    ++position;
  }
  return next;
}

void Route::connect(Uplink& link, bool by_reference) {
  Leg& leg = legs_.emplace_back(*this, link, by_reference);
  owner_.on_demand();
  link.attach(leg);
}

void Route::disconnect(const Uplink& link, DropReason reason) {
  const auto leg = std::find_if(legs_.begin(), legs_.end(),
                                [&](const Leg& candidate) { return &candidate.link == &link; });
  const std::size_t started = position_of(leg->cursor);
  for (std::size_t position = 0; position < started; ++position) --queue_[position].carriers;
  legs_.erase(leg);
  if (legs_.empty()) {
    declined_revision_.reset();
    if (owner_.traits().slow_receiver == SlowReceiver::drop) {
      while (!queue_.empty()) drop(0, reason);
    }
  }
  owner_.on_progress();
}

void Route::finish() {
  while (!queue_.empty()) drop(0, DropReason::closed);
  for (Leg& leg : legs_) leg.link.detach(leg);
  legs_.clear();
  status_.ended = true;
}

void Route::drop(std::size_t position, DropReason reason) {
  const Entry& entry = queue_[position];
  const bool may_have_arrived = entry.sent && !entry.parcel.lines;
  skipped_ = reason;
  complete(position, may_have_arrived ? Verdict{} : Verdict::dropped(reason));
}

void Route::complete(std::size_t position, Verdict verdict) {
  Parcel parcel = queue_.take(position).parcel;
  if (verdict.outcome == Outcome::dropped) {
    ++status_.dropped[verdict.reason];
  } else if (verdict.outcome == Outcome::unconfirmed) {
    ++status_.unconfirmed;
  } else {
    ++status_.delivered;
    status_.late += verdict.outcome == Outcome::late ? 1 : 0;
    status_.bytes += parcel.block->size_bytes;
    latency_.record(verdict.latency);
  }
  // Whoever hears of the completion finds the buffer and the place in the queue free.
  parcel.block.reset();
  owner_.on_progress();
  owner_.report(Completion{.stream = status_.id,
                           .peer = status_.peer,
                           .sequence = parcel.sequence,
                           .context = parcel.context,
                           .outcome = verdict.outcome,
                           .reason = verdict.reason,
                           .latency = verdict.latency,
                           .late_by = verdict.late_by});
}

bool Route::holds_blocks() const {
  return std::any_of(legs_.begin(), legs_.end(), [](const Leg& leg) { return leg.held_blocks; });
}

bool Route::by_reference() const {
  return std::any_of(legs_.begin(), legs_.end(), [](const Leg& leg) { return leg.by_reference; });
}

std::uint32_t Route::demand() const {
  // A path that has stalled keeps its payloads after another has delivered them.
  auto buffers =
      owner_.traits().depth * static_cast<std::uint32_t>(legs_.empty() ? 1 : legs_.size());
  for (const Leg& leg : legs_) buffers += leg.lent_buffers;
  return buffers;
}

StreamStatus Route::status() const {
  StreamStatus status = status_;
  status.format = owner_.revision()->format;
  if (owner_.revision()->number != declined_revision_) status.declined.clear();
  status.queued = static_cast<std::uint32_t>(queue_.size());
  status.latency = latency_.summary();
  return status;
}

std::shared_ptr<const Revision> Route::Leg::revision() const {
  const std::size_t position = route_.position_of(cursor);
  return position < route_.queue_.size() ? route_.queue_[position].parcel.revision
                                         : route_.owner_.revision();
}

std::uint64_t Route::Leg::first_open_sequence() const {
  return route_.queue_.empty() ? route_.owner_.next_sequence() : route_.queue_[0].parcel.sequence;
}

const Parcel* Route::Leg::peek(Instant now) {
  if (held_blocks >= traits().depth) return nullptr;
  const std::size_t position = route_.position_of(cursor);
  while (position < route_.queue_.size()) {
    const auto reason = route_.reason_to_drop(route_.queue_[position], now);
    if (!reason) return &route_.queue_[position].parcel;
    route_.drop(position, *reason);
  }
  return nullptr;
}

void Route::Leg::take() {
  Entry& entry = route_.queue_[route_.position_of(cursor)];
  ++entry.carriers;
  entry.sent = true;
  cursor = entry.parcel.sequence + 1;
  ++held_blocks;
}

void Route::Leg::settle(std::uint64_t sequence, const Verdict& verdict) {
  if (route_.find(sequence) == nullptr) return;
  route_.complete(route_.position_of(sequence), verdict);
  // Another path may be waiting for more slices of it.
  if (route_.legs_.size() > 1) route_.notify();
}

void Route::Leg::release() {
  --held_blocks;
  route_.owner_.on_progress();
}

void Route::Leg::decline(std::uint32_t revision, std::string reason) {
  route_.declined_revision_ = revision;
  route_.status_.declined = reason;
  route_.owner_.report(StreamDeclined{route_.status_.id, route_.peer(), std::move(reason)});
  for (std::size_t position = 0; position < route_.queue_.size();) {
    const Entry& entry = route_.queue_[position];
    if (entry.carriers == 0 && entry.parcel.revision->number == revision) {
      route_.drop(position, DropReason::declined);
    } else {
      ++position;
    }
  }
}

void Route::Leg::lend_buffers(std::uint32_t count) {
  lent_buffers = count;
  route_.owner_.on_demand();
}

}  // namespace framewire::detail
