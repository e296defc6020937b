#pragma once

#include <chrono>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "framewire/export.hpp"
#include "framewire/time.hpp"

// From a source's timestamps to local time. Nothing here reads a clock, so local time may as well
// be a pipeline's running time or a place in a file. Every result saturates.
namespace framewire {

namespace detail::timeline {
class Runs;
}

/// How a source's clock relates to local time, near one moment.
struct FRAMEWIRE_API ClockMapping {
  /// That moment, on both.
  Timestamp source{};
  Instant local{};
  /// By how much a stretch of the source's time is longer in local time: 1e-4 is 100 ppm.
  double stretch = 0;

  [[nodiscard]] Instant local_time(Timestamp timestamp) const noexcept;
  [[nodiscard]] Timestamp source_time(Instant time) const noexcept;
  /// Local time less the source's.
  [[nodiscard]] Duration offset() const noexcept;
  /// Whether two sources keep the same time.
  [[nodiscard]] bool agrees_with(const ClockMapping& other, Duration within) const noexcept;
};

struct TimelineOptions {
  /// Whether payloads come at the pace of their timestamps. If not, they keep their own spacing
  /// exactly, arrivals only say where a clock begins, and the limits below do nothing.
  bool live = true;
  /// While arrivals are this near to the mapping, it is left alone, and spacing stays exact.
  Duration slack{};
  /// The mapping steps once payloads have come this late, or this early, for half a second.
  Duration max_late = std::chrono::milliseconds(100);
  Duration max_early = std::chrono::milliseconds(100);
  /// The sender may be ahead of its timestamps, as that of a file is until it is held up. Coming
  /// early then moves the mapping only `after_loss`, and at once; if not `live`, a leap ahead
  /// of any length is kept.
  bool may_run_ahead = false;
};

/// What a timeline needs to know of a payload.
struct TimelineArrival {
  /// The stream's name, or anything else that stays the same when its sender is restarted.
  std::string_view stream{};
  /// Lineage::origin, or any number that changes when the clock does.
  std::uint64_t origin = 0;
  Timestamp timestamp{};
  Duration length{};  ///< How long it lasts, or 0 if that is not known.
  Instant arrived{};
  /// The caller is holding the sender up, so `arrived` says nothing about the sender's clock.
  bool held_up = false;
  bool after_loss = false;  ///< Payloads are missing just before it.
};

struct Placement {
  /// The local time of the payload's timestamp. A stream's times rise, except at a discontinuity.
  Instant time{};
  /// By how much it came later than that; negative if it came sooner.
  Duration lateness{};
  /// By how much it was slower than the fastest of its stream in the last few seconds.
  Duration jitter{};
  /// It is its stream's first, or its first on another clock or since the mapping stepped.
  bool discontinuity = false;
};

/// Maps one source's timestamps to local time, for all its streams at once, so that they stay in
/// step. One thread at a time may use it.
///
/// A clock's first payload is placed at its arrival, or where the clock before it ended if that is
/// later. A live mapping then moves, by at most 0.3%, to where the slowest stream's fastest
/// payloads arrive, and so follows drift without a step.
///
/// A stream leaves its clock when its origin changes, or its timestamps go back, stand still or
/// leap ahead (by 5 s if live, else by an hour). It then joins the clock that another stream has
/// found, if that fits, while the rest stay on the old one until they leave it too. Streams whose
/// timestamps lie as far apart as such a leap are on clocks of their own.
class FRAMEWIRE_API Timeline {
 public:
  explicit Timeline(TimelineOptions options = {});
  Timeline(Timeline&& other) noexcept;
  Timeline& operator=(Timeline&& other) noexcept;
  ~Timeline();

  /// Give it each stream's payloads in their order.
  Placement place(const TimelineArrival& arrival);

  /// That of the clock which the stream is on; nothing before its first payload.
  [[nodiscard]] std::optional<ClockMapping> mapping(std::string_view stream) const;
  /// How much faster than local time that clock has run over the last minute: 1e-4 is 100 ppm.
  [[nodiscard]] double drift(std::string_view stream) const;

  /// Frees what is kept of a stream. If it comes back, it no longer follows on from its past.
  void forget(std::string_view stream);

 private:
  std::unique_ptr<detail::timeline::Runs> runs_;
};

}  // namespace framewire
