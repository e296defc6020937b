#pragma once

#include <deque>

#include "framewire/time_base_corrector.hpp"

namespace framewire::detail {

/// A payload and its local time.
struct TimedArrival {
  Arrival arrival{};
  Instant time{};
};

/// Holds a source's pictures until the ticks that are nearest to their times.
class PictureStore {
 public:
  PictureStore(Duration tick, std::size_t most_held) noexcept
      : tick_(tick), most_held_(most_held) {}

  /// These three keep `out`'s picture and its count of dropped ones.
  void add(TimedArrival picture, av::CorrectedSource& out);
  void show(Instant start, av::CorrectedSource& out);
  void clear(av::CorrectedSource& out);

 private:
  [[nodiscard]] std::size_t due_by(Instant time) const;
  std::size_t steady_count(Instant middle);
  void advance(av::CorrectedSource& out);

  Duration tick_;
  std::size_t most_held_;
  std::deque<TimedArrival> held_;
  Duration period_{};  ///< The source's, or 0.
  Instant middle_{};   ///< Of the last tick.
  Instant shown_time_{};
  bool unseen_ = false;  ///< No tick has had the current picture.
  /// How far the source should be into its next picture, going by the two rates alone.
  double cadence_ = 0;
};

/// How long a picture lasts, up to a second; 0 if that is not known.
Duration picture_period(const Arrival& picture);

}  // namespace framewire::detail
