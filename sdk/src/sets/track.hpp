#pragma once

#include <vector>

#include "framewire/frame_set.hpp"

namespace framewire::detail::sets {

/// The time of one frame, from `start` up to `end`.
struct Window {
  Timestamp start{};
  Timestamp end{};
};

/// A payload and its place in time.
struct Held {
  Arrival arrival{};
  Instant came_at{};
  Window span{};
  /// How far its timestamp may stray: the tolerance, or less for a short payload.
  Duration slack{};

  /// The moment that decides which frame it goes with.
  [[nodiscard]] Timestamp anchor() const noexcept;
};

/// The time that a frame of this format lasts; 0 unless it is video with a known rate.
Duration frame_period(const Format& format) noexcept;

/// How much time a payload covers. Where its format does not say, that is a frame or a field.
Duration length_of(const Arrival& arrival, Duration period);

/// Whether a stream has gone, for good or until it is resumed.
constexpr bool is_leaving(StreamChange change) noexcept {
  return change == StreamChange::ended || change == StreamChange::superseded;
}

/// The payloads of one stream that wait for their set.
class Track {
 public:
  Track(StreamRef stream, SetRole role) : stream_(std::move(stream)), role_(role) {}

  [[nodiscard]] const StreamRef& stream() const noexcept { return stream_; }
  [[nodiscard]] bool ended() const noexcept { return ended_; }
  /// In the order in which they came, which after a jump is not that of their timestamps.
  [[nodiscard]] const std::vector<Held>& held() const noexcept { return held_; }

  void update(const StreamEvent& event);
  /// `start` is its timestamp, on the clock that sets are made by.
  void add(Arrival arrival, Timestamp start, Instant now, Duration frame_period,
           Duration tolerance);

  /// Whether there is nothing to wait for before `end`.
  [[nodiscard]] bool settled(Timestamp end) const noexcept;

  /// Moves the payloads of a window to `target`. Returns whether awaited ones are lacking.
  bool take(Window window, std::vector<Arrival>& target);
  Arrival take_at(std::size_t index);

  /// Drops the payloads outside a window, and returns their number.
  std::size_t keep_only(Window window);

 private:
  StreamRef stream_;
  SetRole role_;
  bool ended_ = false;
  std::vector<Held> held_;
  /// The earliest anchor that the next payload can have.
  Timestamp reach_ = Timestamp::min();
  Duration last_slack_{};
  /// Of the last payload taken, which may run on into later frames.
  Window taken_{Timestamp::min(), Timestamp::min()};
};

}  // namespace framewire::detail::sets
