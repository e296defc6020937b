#include "sets/source.hpp"

#include <algorithm>

#include "media/time_math.hpp"

namespace framewire::detail {
namespace sets {
namespace {

std::vector<Arrival>& list_for(const Format& format, FrameSet& set) {
  if (std::holds_alternative<AudioFormat>(format)) return set.audio;
  return std::holds_alternative<AncillaryFormat>(format) ? set.ancillary : set.others;
}

bool is_spent(const Track& track) { return track.ended() && track.held().empty(); }

/// Gives a source that has no video, or no more, the first that it can use.
void choose_video(Source& source) {
  if (source.video && !is_spent(*source.video)) return;
  const auto chosen = std::ranges::find_if(source.companions, [](const Track& track) {
    return !is_spent(track) && frame_period(track.stream()->format) > Duration::zero();
  });
  if (chosen == source.companions.end()) return;
  source.period = frame_period(chosen->stream()->format);
  source.video = std::move(*chosen);
  source.previous_frame.reset();
  source.companions.erase(chosen);
}

}  // namespace

Window Source::window_of(const Held& frame) const noexcept {
  const Timestamp start = frame.span.start;
  if (!frame_end || *frame_end >= start || elapsed(*frame_end, start) >= period / 2) {
    return frame.span;
  }
  return {*frame_end, frame.span.end};
}

Window Source::window_at(Timestamp moment, Timestamp origin) const noexcept {
  const Int128 from = origin.time_since_epoch().count();
  const Int128 periods = floor_divide(moment.time_since_epoch().count() - from, period.count());
  const Int128 start = from + periods * period.count();
  return {Timestamp(Duration(saturate(start))),
          Timestamp(Duration(saturate(start + period.count())))};
}

bool Source::companions_settled(Timestamp end) const noexcept {
  return std::ranges::all_of(companions, [&](const Track& track) { return track.settled(end); });
}

FrameSet Source::take_set(Window window, std::optional<std::size_t> frame) {
  FrameSet set{.source = video->stream(), .timestamp = window.start};
  if (frame) {
    set.timestamp = video->held()[*frame].span.start;
    set.video = video->take_at(*frame);
    frame_end = window.end;
  } else {
    set.missing.push_back(set.source);
  }
  for (Track& track : companions) {
    const bool lacking = track.take(window, list_for(track.stream()->format, set));
    if (lacking) set.missing.push_back(track.stream());
  }
  return set;
}

}  // namespace sets

FrameSources::FrameSources(SourceOptions options) : options_(std::move(options)) {}

Duration FrameSources::tolerance(const sets::Source& source) const noexcept {
  return std::clamp(options_.tolerance, Duration::zero(), source.period / 4);
}

FrameSources::Place FrameSources::sort(ReceiverEvent& event) {
  if (const auto* arrival = std::get_if<Arrival>(&event)) {
    const Place place = find_or_admit(arrival->stream);
    if (place.source != nullptr && place.source->video) return place;
  } else if (const auto* change = std::get_if<StreamEvent>(&event)) {
    note_change(*change);
  }
  if (options_.on_other_event) options_.on_other_event(std::move(event));
  return {};
}

void FrameSources::note_change(const StreamEvent& event) {
  const auto [source, track] =
      sets::is_leaving(event.change) ? find(event.stream->id) : find_or_admit(event.stream);
  if (source == nullptr) {
    if (event.change == StreamChange::ended) excluded_.erase(event.stream->id);
    return;
  }
  track->update(event);
  const Duration period = sets::frame_period(event.stream->format);
  if (source->video && track == &*source->video && period > Duration::zero()) {
    source->period = period;
  }
  prune();
}

void FrameSources::prune() {
  for (sets::Source& source : sources_) {
    std::erase_if(source.companions, sets::is_spent);
    sets::choose_video(source);
    const auto holds_nothing = [](const sets::Track& track) { return track.held().empty(); };
    if (source.video && sets::is_spent(*source.video) &&
        std::ranges::all_of(source.companions, holds_nothing)) {
      source.video.reset();
      source.previous_frame.reset();
    }
  }
  std::erase_if(sources_, [](const sets::Source& source) {
    return !source.video && source.companions.empty();
  });
}

FrameSources::Place FrameSources::find(StreamId stream) {
  // A stream that is resumed gets a new track, while its old one may still hold payloads.
  const auto takes = [&](const sets::Track& track) {
    return track.stream()->id == stream && !track.ended();
  };
  for (sets::Source& source : sources_) {
    if (source.video && takes(*source.video)) return {&source, &*source.video};
    for (sets::Track& track : source.companions) {
      if (takes(track)) return {&source, &track};
    }
  }
  return {};
}

FrameSources::Place FrameSources::find_or_admit(const StreamRef& stream) {
  if (excluded_.contains(stream->id)) return {};
  if (const Place known = find(stream->id); known.source != nullptr) return known;

  SetMembership membership;
  if (std::holds_alternative<RawFormat>(stream->format)) membership.role = SetRole::excluded;
  if (options_.membership) membership = options_.membership(*stream);
  if (membership.role == SetRole::excluded) {
    excluded_.insert(stream->id);
    return {};
  }
  auto source = std::ranges::find_if(sources_, [&](const sets::Source& candidate) {
    return candidate.id == stream->source && candidate.incarnation == stream->incarnation &&
           candidate.sender == stream->sender && candidate.group == membership.group;
  });
  if (source == sources_.end()) {
    source =
        sources_.insert(std::ranges::upper_bound(sources_, stream->source, {}, &sets::Source::id),
                        {.id = stream->source,
                         .incarnation = stream->incarnation,
                         .sender = stream->sender,
                         .group = membership.group});
  }
  source->companions.emplace_back(stream, membership.role);
  sets::choose_video(*source);
  return find(stream->id);
}

}  // namespace framewire::detail
