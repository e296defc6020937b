#include "sets/track.hpp"

#include <algorithm>
#include <array>

#include "framewire/ancillary.hpp"
#include "framewire/frame_time.hpp"
#include "media/ancillary/layout.hpp"
#include "media/time_math.hpp"

namespace framewire::detail::sets {
namespace {

bool is_first_field(const Payload& payload) {
  std::array<std::byte, anc::kHeaderBytes> header{};
  payload.copy_to(header);
  return static_cast<AncillaryField>(anc::read_field(header, anc::kField)) == AncillaryField::first;
}

bool lies_in(const Held& payload, Window window) {
  return payload.anchor() >= window.start && payload.anchor() < window.end;
}

}  // namespace

Timestamp Held::anchor() const noexcept {
  // Kept short of the end of time, so that some window holds it.
  return std::min(later_by(span.start, slack), Timestamp::max() - Duration(1));
}

Duration frame_period(const Format& format) noexcept {
  if (const auto* video = std::get_if<VideoFormat>(&format)) return frame_offset(video->rate, 1);
  if (const auto* coded = std::get_if<CompressedFormat>(&format)) {
    return coded->media_type.starts_with("audio/") ? Duration() : frame_offset(coded->rate, 1);
  }
  return {};
}

Duration length_of(const Arrival& arrival, Duration period) {
  const Format& format = arrival.stream->format;
  if (const auto* audio = std::get_if<AudioFormat>(&format)) {
    const std::uint64_t samples = arrival.payload.size_bytes() / audio->sample_frame_bytes();
    return frame_offset({audio->sample_rate, 1}, static_cast<std::int64_t>(samples));
  }
  if (const auto* ancillary = std::get_if<AncillaryFormat>(&format)) {
    if (is_known(ancillary->rate)) return frame_offset(ancillary->rate, 1);
    return is_first_field(arrival.payload) ? period / 2 : period;
  }
  const Duration own = frame_period(format);
  return own > Duration::zero() ? own : period;
}

void Track::update(const StreamEvent& event) {
  stream_ = event.stream;
  ended_ = is_leaving(event.change);
}

void Track::add(Arrival arrival, Timestamp start, Instant now, Duration frame_period,
                Duration tolerance) {
  const Duration length = length_of(arrival, frame_period);
  const Window span{start, later_by(start, length)};
  const Duration slack = std::min({tolerance, frame_period / 4, length / 2});
  // A shorter payload keeps its forerunner's slack, or it could fall before the promised reach.
  held_.push_back({std::move(arrival), now, span, std::max(slack, last_slack_)});
  reach_ = later_by(span.end, slack);
  last_slack_ = slack;
}

bool Track::settled(Timestamp end) const noexcept {
  return role_ != SetRole::awaited || ended_ || reach_ >= end;
}

bool Track::take(Window window, std::vector<Arrival>& target) {
  Timestamp covered = taken_.start < window.end ? std::max(window.start, taken_.end) : window.start;
  bool hole = false;
  for (Held& payload : held_) {
    if (!lies_in(payload, window)) continue;
    hole = hole || elapsed(covered, payload.span.start) > payload.slack;
    covered = std::max(covered, payload.span.end);
    taken_ = payload.span;
    target.push_back(std::move(payload.arrival));
  }
  std::erase_if(held_, [&](const Held& payload) { return lies_in(payload, window); });
  const bool over = ended_ && reach_ < window.end;
  // Coarse timestamps can put the payload that carries on just past the frame's end.
  const bool goes_on = std::any_of(held_.begin(), held_.end(), [&](const Held& next) {
    return next.anchor() >= window.end && elapsed(covered, next.span.start) <= next.slack;
  });
  const bool falls_short = !over && !goes_on && elapsed(covered, window.end) > last_slack_;
  return role_ == SetRole::awaited && (hole || falls_short);
}

Arrival Track::take_at(std::size_t index) {
  Arrival arrival = std::move(held_[index].arrival);
  held_.erase(held_.begin() + static_cast<std::ptrdiff_t>(index));
  return arrival;
}

std::size_t Track::keep_only(Window window) {
  return std::erase_if(held_, [&](const Held& payload) { return !lies_in(payload, window); });
}

}  // namespace framewire::detail::sets
