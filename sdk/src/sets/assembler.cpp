#include <algorithm>

#include "framewire/frame_set.hpp"
#include "media/time_math.hpp"
#include "sets/source.hpp"

namespace framewire::detail::sets {
namespace {

/// A set that a source could hand over, and when it must.
struct Plan {
  Instant due;
  Window window;
  bool with_frame = false;
};

/// The start of the monotonic clock: always past, yet safe to subtract from.
constexpr Instant kAtOnce{};

/// The companion payload with the least `key`, if there is any.
template <typename Key>
const Held* first_by(const Source& source, Key key) {
  const Held* first = nullptr;
  for (const Track& track : source.companions) {
    for (const Held& payload : track.held()) {
      if (first == nullptr || std::invoke(key, payload) < std::invoke(key, *first))
        first = &payload;
    }
  }
  return first;
}

bool is_crowded(const Source& source, const FrameSetOptions& options) {
  return source.video->held().size() >= options.max_held_frames ||
         std::ranges::any_of(source.companions, [&](const Track& track) {
           const bool frames = frame_period(track.stream()->format) > Duration::zero();
           return track.held().size() >=
                  (frames ? options.max_held_frames : options.max_held_payloads);
         });
}

/// The oldest frame's set; or first, since frames come in order, that of a lost one before it.
Plan plan_with_frame_waiting(const Source& source, const FrameSetOptions& options) {
  const Held& frame = source.video->held().front();
  Plan plan{later_by(frame.came_at, options.deadline), source.window_of(frame), true};
  const Held* earliest = first_by(source, &Held::anchor);
  if (earliest != nullptr && earliest->anchor() < plan.window.start) {
    const Window before = source.window_at(earliest->anchor(), frame.span.start);
    plan.window = {before.start, std::min(before.end, plan.window.start)};
    plan.with_frame = false;
  }
  if (source.companions_settled(plan.window.end) || is_crowded(source, options)) plan.due = kAtOnce;
  return plan;
}

/// The set of the payload that has waited longest for its frame.
std::optional<Plan> plan_without_frame(const Source& source, const FrameSetOptions& options) {
  const Held* oldest = first_by(source, &Held::came_at);
  if (oldest == nullptr) return std::nullopt;
  const bool hopeless = source.video->ended() || is_crowded(source, options);
  return Plan{hopeless ? kAtOnce : later_by(oldest->came_at, options.video_deadline),
              source.window_at(oldest->anchor(), source.frame_end.value_or(oldest->span.start))};
}

std::optional<Plan> plan_next(const Source& source, const FrameSetOptions& options) {
  if (!source.video) return std::nullopt;
  if (source.video->held().empty()) return plan_without_frame(source, options);
  return plan_with_frame_waiting(source, options);
}

FrameSet carry_out(const Plan& plan, Source& source) {
  FrameSet set = source.take_set(plan.window, plan.with_frame ? std::optional(0U) : std::nullopt);
  // Windows are known only to within the jitter of timestamps, so their middles are compared.
  set.late = !plan.with_frame && later_by(plan.window.start, source.period / 2) < source.set_end;
  if (set.late) {
    set.missing.clear();
  } else {
    source.set_end = plan.window.end;
  }
  return set;
}

}  // namespace
}  // namespace framewire::detail::sets

namespace framewire {

FrameSetAssembler::FrameSetAssembler(FrameSetOptions options)
    : options_(std::move(options)),
      sources_(std::make_unique<detail::FrameSources>(std::move(options_.sources))) {}

FrameSetAssembler::FrameSetAssembler(FrameSetAssembler&& other) noexcept = default;
FrameSetAssembler& FrameSetAssembler::operator=(FrameSetAssembler&& other) noexcept = default;
FrameSetAssembler::~FrameSetAssembler() = default;

void FrameSetAssembler::push(ReceiverEvent event, Instant now) {
  const auto [source, track] = sources_->sort(event);
  if (track == nullptr) return;
  auto& arrival = std::get<Arrival>(event);
  const Timestamp start = arrival.timestamp;
  track->add(std::move(arrival), start, now, source->period, sources_->tolerance(*source));
}

std::optional<FrameSet> FrameSetAssembler::pop(Instant now) {
  for (detail::sets::Source& source : sources_->all()) {
    const auto plan = detail::sets::plan_next(source, options_);
    if (!plan || plan->due > now) continue;
    FrameSet set = detail::sets::carry_out(*plan, source);
    sources_->prune();
    return set;
  }
  return std::nullopt;
}

std::optional<Instant> FrameSetAssembler::next_deadline() const {
  std::optional<Instant> first;
  for (const detail::sets::Source& source : sources_->all()) {
    const auto plan = detail::sets::plan_next(source, options_);
    if (plan) first = std::min(plan->due, first.value_or(plan->due));
  }
  return first;
}

}  // namespace framewire
