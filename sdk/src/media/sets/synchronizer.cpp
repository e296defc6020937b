#include <algorithm>

#include "framewire/frame_set.hpp"
#include "media/sets/source.hpp"
#include "media/time_math.hpp"

namespace framewire::detail::sets {
namespace {

Arrival shared(const Arrival& frame) {
  return {frame.stream,   frame.payload.share(), frame.sequence, frame.timestamp,
          frame.metadata, frame.sent_at,         frame.late_by};
}

/// The frame that is current at `moment`, or null.
const Held* current_frame(const Source& source, Timestamp moment) {
  const Held* current = nullptr;
  for (const Held& frame : source.video->held()) {
    if (frame.span.start <= moment) current = &frame;
  }
  return current != nullptr && moment < current->span.end ? current : nullptr;
}

/// Without a frame, the source's own grid goes on from its last one.
Window current_window(const Source& source, Timestamp time, Timestamp moment) {
  if (const Held* frame = current_frame(source, moment)) return source.window_of(*frame);
  return source.window_at(moment, source.frame_end.value_or(time));
}

FrameSet take_current(Source& source, Timestamp time, Timestamp moment, std::uint64_t& discarded) {
  const Held* const current = current_frame(source, moment);
  const Window window = current_window(source, time, moment);
  const bool fresh = current != nullptr;
  // A frame that missed its turn is still the best to repeat.
  const Timestamp stale_before = fresh ? current->span.start : moment;
  const std::vector<Held>& frames = source.video->held();
  for (; !frames.empty() && frames.front().span.start < stale_before; ++discarded) {
    source.previous_frame = source.video->take_at(0);
  }
  for (Track& track : source.companions) {
    discarded += track.keep_only({window.start, Timestamp::max()});
  }

  // A source that is slower than its switcher is asked for one frame more than once.
  const bool asked_again = !fresh && source.frame_end == window.end;
  FrameSet set = source.take_set(window, fresh ? std::optional(0U) : std::nullopt);
  if (asked_again) set.missing.clear();
  if (fresh) {
    source.previous_frame = shared(*set.video);
  } else if (source.previous_frame) {
    set.video = shared(*source.previous_frame);
    set.repeat = true;
  }
  return set;
}

}  // namespace
}  // namespace framewire::detail::sets

namespace framewire {

FrameSynchronizer::FrameSynchronizer(SourceOptions options)
    : sources_(std::make_unique<detail::FrameSources>(std::move(options))) {}

FrameSynchronizer::FrameSynchronizer(FrameSynchronizer&& other) noexcept = default;
FrameSynchronizer& FrameSynchronizer::operator=(FrameSynchronizer&& other) noexcept = default;
FrameSynchronizer::~FrameSynchronizer() = default;

void FrameSynchronizer::push(ReceiverEvent event) {
  detail::sets::Track* const track = sources_->push(std::move(event), {});
  if (track == nullptr) return;
  // After a jump back, what lies in the future would keep its slots for good. This also keeps each
  // track in the order of its timestamps.
  const std::vector<detail::sets::Held>& held = track->held();
  for (; held.size() > 1 && held[held.size() - 2].span.start > held.back().span.start;
       ++discarded_) {
    track->take_at(held.size() - 2);
  }
}

bool FrameSynchronizer::has_all(Timestamp time) const {
  bool any = false;
  for (const detail::sets::Source& source : sources_->all()) {
    if (!source.video) continue;
    const Timestamp moment = detail::later_by(time, sources_->tolerance(source));
    const Timestamp end = detail::sets::current_window(source, time, moment).end;
    if (!source.video->settled(end) || !source.companions_settled(end)) return false;
    any = true;
  }
  return any;
}

std::vector<FrameSet> FrameSynchronizer::sets_at(Timestamp time) {
  std::vector<FrameSet> sets;
  for (detail::sets::Source& source : sources_->all()) {
    if (!source.video) continue;
    const Timestamp moment = detail::later_by(time, sources_->tolerance(source));
    sets.push_back(detail::sets::take_current(source, time, moment, discarded_));
  }
  sources_->prune();
  return sets;
}

}  // namespace framewire
