#include "receiver/inbound_stream.hpp"

namespace framewire::detail {
namespace {

/// A slice is only a hint, so an application that has fallen behind is spared them.
constexpr std::uint32_t kBacklogWithoutSlices = 1024;

}  // namespace

InboundStream::InboundStream(const Notifier& notifier, const StreamInfo& info)
    : notifier_(notifier),
      status_{.id = info.id,
              .peer = info.sender,
              .name = info.name,
              .format = info.format,
              .source = info.source} {}

void InboundStream::begin(const Version& version, std::uint64_t first_sequence,
                          const Place& place) {
  current_ = version;
  status_.format = version.info->format;
  first_sequence_ = expected_ = first_sequence;
  enter(place, StreamChange::added);
}

void InboundStream::supersede() {
  if (has_ended() || std::exchange(status_.superseded, true) || !current_) return;
  notifier_.post(StreamEvent{current_->info, StreamChange::superseded});
}

void InboundStream::resume(const Place& place) {
  status_.superseded = false;
  if (current_) enter(place, StreamChange::resumed);
}

void InboundStream::enter(const Place& place, StreamChange change) {
  const InboundStream* const before = place.predecessor.get();
  const bool carries_on =
      before != nullptr && before->current_->info->lineage.is_same_stream(current_->info->lineage);
  is_discontinuous_ = !carries_on && (before != nullptr || place.incarnation > 1 ||
                                      change == StreamChange::resumed);
  // What the source has had already is a repeat, and what neither has had is a gap.
  const std::uint64_t own_next = expected_;
  if (carries_on && !before->is_current()) {
    first_sequence_ = before->first_sequence_;
    expected_ = before->expected_;
    first_unconfirmed = before->first_unconfirmed;
    exceptions_ = before->exceptions_;
    exception_count_ = before->exception_count_;
  }

  StreamInfo info = *current_->info;
  status_.source = info.source = place.source;
  info.incarnation = place.incarnation;
  info.lineage.first_sequence = expected_;
  current_->info = std::make_shared<const StreamInfo>(std::move(info));
  notifier_.post(StreamEvent{current_->info, change});
  skip_to(own_next, DropReason::disconnected);
}

void InboundStream::decline(const Version& version, std::string_view reason) {
  status_.format = version.info->format;
  status_.declined = reason;
}

Verdict InboundStream::deliver(const Version& version, Arrival arrival, const Verdict& verdict,
                               DropReason skipped) {
  if (has_ended() || arrival.sequence < expected_) return recall(arrival.sequence, verdict.latency);
  skip_to(arrival.sequence, skipped);
  switch_to(version);
  if (verdict.outcome == Outcome::late) {
    ++status_.late;
    note({arrival.sequence, 1, verdict});
  }
  ++status_.delivered;
  status_.bytes += arrival.payload.size_bytes();
  ++expected_;
  shown_lines_ = 0;
  arrival.stream = current_->info;
  arrival.discontinuity = std::exchange(is_discontinuous_, false);
  notifier_.post(std::move(arrival), latency_);
  return verdict;
}

Verdict InboundStream::lose(std::uint64_t sequence, DropReason reason, DropReason skipped) {
  if (has_ended() || sequence < expected_) return recall(sequence, {});
  skip_to(sequence, skipped);
  skip_to(sequence + 1, reason);
  return Verdict::dropped(reason);
}

void InboundStream::show(const Version& version, Slice slice, DropReason skipped) {
  if (has_ended() || slice.sequence < expected_) return;
  skip_to(slice.sequence, skipped);
  if (slice.lines <= shown_lines_ || notifier_.backlog() >= kBacklogWithoutSlices) return;
  switch_to(version);
  shown_lines_ = slice.lines;
  slice.stream = current_->info;
  notifier_.post(std::move(slice));
}

void InboundStream::end(std::uint64_t next_sequence, DropReason skipped) {
  if (std::exchange(status_.ended, true) || !current_) return;
  skip_to(next_sequence, skipped);
  notifier_.post(StreamEvent{current_->info, StreamChange::ended});
}

void InboundStream::skip_to(std::uint64_t sequence, DropReason reason) {
  if (sequence <= expected_) return;
  const std::uint64_t count = sequence - expected_;
  status_.dropped[reason] += count;
  note({expected_, count, Verdict::dropped(reason)});
  notifier_.post(Gap{current_->info, expected_, count, reason});
  expected_ = sequence;
  shown_lines_ = 0;
}

void InboundStream::switch_to(const Version& version) {
  if (version.revision == current_->revision && version.info->format == current_->info->format) {
    return;
  }
  StreamInfo info = *current_->info;
  status_.format = info.format = version.info->format;
  info.attributes = version.info->attributes;
  current_ = {std::make_shared<const StreamInfo>(std::move(info)), version.revision};
  notifier_.post(StreamEvent{current_->info, StreamChange::format_changed});
}

void InboundStream::note(const Exception& exception) {
  exceptions_[exception_count_++ % exceptions_.size()] = exception;
}

Verdict InboundStream::recall(std::uint64_t sequence, Duration latency) const {
  if (sequence >= expected_) return Verdict::dropped(DropReason::closed);
  for (const Exception& exception : exceptions_) {
    if (sequence - exception.first < exception.count) return exception.verdict;
  }
  // The oldest exception that is remembered bounds what can be known.
  const bool is_forgotten = exception_count_ > exceptions_.size() &&
                            sequence < exceptions_[exception_count_ % exceptions_.size()].first;
  return is_forgotten || sequence < first_sequence_ ? Verdict{} : Verdict::arrived(latency, {});
}

StreamStatus InboundStream::status() const {
  StreamStatus status = status_;
  status.latency = latency_->summary();
  return status;
}

}  // namespace framewire::detail
