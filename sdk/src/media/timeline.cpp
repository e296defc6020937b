#include "framewire/timeline.hpp"

#include <algorithm>
#include <map>
#include <string>
#include <utility>

#include "media/time_math.hpp"

namespace framewire {
namespace detail::timeline {
namespace {

using namespace std::chrono_literals;
using Seconds = std::chrono::duration<double>;

constexpr Duration kLiveLeap = 5s;
constexpr Duration kRecordedLeap = 1h;
/// A stream's least transit is that of this period and the last.
constexpr Duration kPeriod = 2s;
/// Lateness that passes sooner, or is seen in fewer payloads, is jitter or a burst.
constexpr Duration kSpell = 500ms;
constexpr std::uint64_t kFewestPayloads = 4;
constexpr Duration kSteerEvery = 50ms;
constexpr Seconds kCatchUpTime = 4s;
constexpr Seconds kDriftMemory = 60s;
constexpr double kMostDrift = 0.002;
/// Five cents of pitch, which nobody hears.
constexpr double kMostStretch = 0.003;

}  // namespace

/// One unbroken run of a source's clock.
struct Run {
  std::uint64_t origin = 0;
  std::uint64_t serial = 0;
  /// The mapping as it began. A payload's transit is its lateness by this.
  ClockMapping first{};
  ClockMapping mapping = first;
  Instant end = first.local;  ///< Of all that was placed.
  std::uint64_t steps = 0;

  Instant steered_at{};
  std::optional<Instant> early_since{};
  /// Transit grows by this in a second. It is a mean over `measured`, last added to at
  /// `sampled_at`.
  double slope = 0;
  Seconds measured{};
  Instant sampled_at = steered_at;
  std::optional<Duration> sampled_transit{};
};

/// The least transit of a stream's recent payloads. Queues only ever add to it.
class LeastTransit {
 public:
  void add(Duration transit, Instant now) noexcept {
    if (now >= period_end_) {
      last_ = is_recent(now) ? this_ : Period{};
      this_ = {};
      period_end_ = later_by(now, kPeriod);
    }
    this_ = {std::min(this_.least, transit), this_.count + 1};
  }

  [[nodiscard]] Duration value() const noexcept { return std::min(this_.least, last_.least); }
  [[nodiscard]] bool is_recent(Instant now) const noexcept {
    return now < later_by(period_end_, kPeriod);
  }
  [[nodiscard]] bool is_sure() const noexcept {
    return this_.count + last_.count >= kFewestPayloads;
  }

 private:
  struct Period {
    Duration least = Duration::max();
    std::uint64_t count = 0;
  };

  Instant period_end_ = Instant::min();
  Period this_;
  Period last_;
};

/// Payloads of one stream that all came too late.
struct LateSpell {
  Instant began{};
  Duration least = Duration::max();
  std::uint64_t count = 0;
};

struct Stream {
  std::shared_ptr<Run> run{};
  std::uint64_t steps = 0;  ///< Those of its run that it has been told of.
  LeastTransit transit{};
  LateSpell late{};
  // Of its last payload.
  Timestamp timestamp{};
  Duration length{};
  Instant arrived{};
  Instant time{};
};

class Runs {
 public:
  explicit Runs(TimelineOptions options) noexcept
      : options_(options), leap_(options.live ? kLiveLeap : kRecordedLeap) {}

  Placement place(const TimelineArrival& arrival) {
    auto known = streams_.find(arrival.stream);
    if (known == streams_.end()) known = streams_.emplace(arrival.stream, Stream{}).first;
    Stream& stream = known->second;
    const bool breaks = !stream.run || breaks_off(stream, arrival);
    if (breaks) stream = {.run = next_run(stream, arrival)};
    Run& run = *stream.run;

    if (options_.live && options_.may_run_ahead && arrival.after_loss) {
      const Instant time = run.mapping.local_time(arrival.timestamp);
      if (elapsed(arrival.arrived, time) > options_.max_early) {
        step(run, elapsed(time, arrival.arrived));
      }
    }

    Placement placed;
    if (options_.live && !arrival.held_up) placed.jitter = follow(stream, arrival);
    placed.discontinuity = std::exchange(stream.steps, run.steps) != run.steps || breaks;
    placed.time = run.mapping.local_time(arrival.timestamp);
    if (!placed.discontinuity) placed.time = std::max(placed.time, stream.time);
    placed.lateness = elapsed(placed.time, arrival.arrived);

    stream.timestamp = arrival.timestamp;
    stream.length = std::max(arrival.length, Duration::zero());
    stream.arrived = arrival.arrived;
    stream.time = placed.time;
    run.end = std::max(run.end, later_by(placed.time, stream.length));
    return placed;
  }

  [[nodiscard]] const Run* run_of(std::string_view stream) const {
    const auto known = streams_.find(stream);
    return known != streams_.end() ? known->second.run.get() : nullptr;
  }

  void forget(std::string_view stream) {
    if (const auto known = streams_.find(stream); known != streams_.end()) streams_.erase(known);
  }

 private:
  static bool stands_still(const Stream& stream, const TimelineArrival& arrival) noexcept {
    return stream.run && arrival.origin == stream.run->origin &&
           arrival.timestamp == stream.timestamp && stream.length > Duration::zero();
  }

  [[nodiscard]] bool breaks_off(const Stream& stream, const TimelineArrival& arrival) const {
    if (arrival.origin != stream.run->origin || arrival.timestamp < stream.timestamp) return true;
    if (!options_.live && options_.may_run_ahead) return stands_still(stream, arrival);
    const Duration pause = elapsed(later_by(stream.timestamp, stream.length), arrival.timestamp);
    // What follows a late burst and a loss leaps too, but only to the present.
    const Instant time = stream.run->mapping.local_time(arrival.timestamp);
    return stands_still(stream, arrival) ||
           (minus(pause, elapsed(stream.arrived, arrival.arrived)) > leap_ &&
            elapsed(arrival.arrived, time) > leap_);
  }

  /// The run that another stream has found and that fits best, or else a new one.
  std::shared_ptr<Run> next_run(const Stream& stream, const TimelineArrival& arrival) {
    const Run* const left = stream.run.get();
    std::shared_ptr<Run> best;
    Duration least = stands_still(stream, arrival) ? Duration::zero() : leap_;
    for (const auto& [name, other] : streams_) {
      const Run* const run = other.run.get();
      if (run == nullptr || run->origin != arrival.origin) continue;
      if (left != nullptr && left->origin == run->origin && run->serial <= left->serial) continue;
      const Instant time = run->mapping.local_time(arrival.timestamp);
      if (left != nullptr && elapsed(time, stream.time) > kLiveLeap) continue;
      const Duration off = time_apart(time, options_.live ? arrival.arrived : run->end);
      if (off >= least) continue;
      least = off;
      best = other.run;
    }
    if (best) return best;
    Instant start = left != nullptr ? std::max(arrival.arrived, left->end) : arrival.arrived;
    // Payloads without timestamps follow their own stream, not the others.
    if (stands_still(stream, arrival)) {
      start = std::max(arrival.arrived, later_by(stream.time, stream.length));
    }
    if (options_.live && !options_.may_run_ahead &&
        elapsed(arrival.arrived, start) > options_.max_early) {
      start = arrival.arrived;
    }
    return std::make_shared<Run>(Run{.origin = arrival.origin,
                                     .serial = ++runs_,
                                     .first = {arrival.timestamp, start},
                                     .steered_at = arrival.arrived});
  }

  /// Learns from a live arrival, and returns its jitter.
  Duration follow(Stream& stream, const TimelineArrival& arrival) {
    Run& run = *stream.run;
    const Instant now = arrival.arrived;
    const Instant time = run.mapping.local_time(arrival.timestamp);
    const Duration lateness = elapsed(time, now);
    if (lateness <= options_.max_late) {
      stream.late = {};
    } else {
      stream.late = {stream.late.count == 0 ? now : stream.late.began,
                     std::min(stream.late.least, lateness), stream.late.count + 1};
      // It may be the head of a burst, which is no guide until its tail has come.
      run.steered_at = now;
    }
    if (stream.late.count >= kFewestPayloads && elapsed(stream.late.began, now) >= kSpell) {
      step(run, stream.late.least);
    }
    const Duration transit = elapsed(run.first.local_time(arrival.timestamp),
                                     options_.may_run_ahead ? std::max(now, time) : now);
    stream.transit.add(transit, now);
    const Duration jitter = minus(transit, stream.transit.value());
    if (elapsed(run.steered_at, now) >= kSteerEvery) steer(run, arrival.timestamp, now);
    return jitter;
  }

  /// The least transit of a run's slowest stream. Sparse streams count only if there is no other.
  [[nodiscard]] Duration transit_of(const Run& run, Instant now) const {
    std::optional<Duration> slowest;
    Duration fastest = Duration::max();
    for (const auto& [name, stream] : streams_) {
      if (stream.run.get() != &run || !stream.transit.is_recent(now)) continue;
      const Duration transit = stream.transit.value();
      fastest = std::min(fastest, transit);
      if (stream.transit.is_sure()) slowest = std::max(transit, slowest.value_or(transit));
    }
    return slowest.value_or(fastest);
  }

  void steer(Run& run, Timestamp timestamp, Instant now) {
    run.steered_at = now;
    const Duration transit = transit_of(run, now);
    measure_drift(run, transit, now);
    const Instant time = run.mapping.local_time(timestamp);
    const Duration error = elapsed(time, later_by(run.first.local_time(timestamp), transit));
    const double wanted = run.slope + Seconds(error) / kCatchUpTime;
    const bool near = error < options_.slack && minus({}, error) < options_.slack;
    run.mapping = {timestamp, time, near ? 0 : std::clamp(wanted, -kMostStretch, kMostStretch)};

    if (minus({}, error) <= options_.max_early) return run.early_since.reset();
    if (!run.early_since) run.early_since = now;
    if (elapsed(*run.early_since, now) >= kSpell) step(run, error);
  }

  static void measure_drift(Run& run, Duration transit, Instant now) {
    const Seconds span = elapsed(run.sampled_at, now);
    if (span < kPeriod) return;
    if (run.sampled_transit) {
      const double slope = Seconds(minus(transit, *run.sampled_transit)) / span;
      run.measured = std::min(run.measured + span, std::max(kDriftMemory, span));
      run.slope += (std::clamp(slope, -kMostDrift, kMostDrift) - run.slope) * (span / run.measured);
    }
    run.sampled_at = now;
    run.sampled_transit = transit;
  }

  /// What was measured before a step says nothing about what follows it.
  void step(Run& run, Duration by) {
    run.mapping.local = later_by(run.mapping.local, by);
    run.end = later_by(run.end, std::min(by, Duration::zero()));
    ++run.steps;
    run.early_since.reset();
    run.sampled_transit.reset();
    for (auto& [name, stream] : streams_) {
      if (stream.run.get() != &run) continue;
      stream.late = {};
      if (by > Duration::zero()) stream.transit = {};
    }
  }

  TimelineOptions options_;
  Duration leap_;
  std::map<std::string, Stream, std::less<>> streams_;
  std::uint64_t runs_ = 0;
};

}  // namespace detail::timeline

Timeline::Timeline(TimelineOptions options)
    : runs_(std::make_unique<detail::timeline::Runs>(options)) {}
Timeline::Timeline(Timeline&& other) noexcept = default;
Timeline& Timeline::operator=(Timeline&& other) noexcept = default;
Timeline::~Timeline() = default;

Placement Timeline::place(const TimelineArrival& arrival) { return runs_->place(arrival); }

std::optional<ClockMapping> Timeline::mapping(std::string_view stream) const {
  const detail::timeline::Run* const run = runs_->run_of(stream);
  return run != nullptr ? std::optional(run->mapping) : std::nullopt;
}

double Timeline::drift(std::string_view stream) const {
  const detail::timeline::Run* const run = runs_->run_of(stream);
  return run != nullptr ? -run->slope / (1 + run->slope) : 0;
}

void Timeline::forget(std::string_view stream) { runs_->forget(stream); }

}  // namespace framewire
