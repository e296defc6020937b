#pragma once

#include <optional>
#include <vector>

#include "corrector/pictures.hpp"
#include "corrector/sound.hpp"
#include "framewire/timeline.hpp"

namespace framewire::detail {

/// A tick, in local time.
struct TickSpan {
  Instant start{};
  std::size_t samples = 0;
  double stretch = 0;  ///< Of the caller's clock, as in ClockMapping.
};

/// One source of a time base corrector, through all its incarnations. Its calls keep `out`.
class FreeRunningSource {
 public:
  /// `options` outlives it.
  explicit FreeRunningSource(const av::CorrectorOptions& options);

  /// Returns whether it takes the stream.
  bool join(const StreamInfo& stream, av::CorrectedSource& out);
  void leave(const StreamEvent& event, av::CorrectedSource& out);
  void on_connection(const ConnectionEvent& event);
  /// Of a stream that has joined.
  void add(Arrival arrival, Instant now, av::CorrectedSource& out);
  void play(const TickSpan& tick, av::CorrectedSource& out);

  /// Whether `sender` was the last to stand for it, and has taken all its streams away.
  [[nodiscard]] bool is_left_by(PeerId sender) const noexcept;
  [[nodiscard]] bool is_forgotten(Instant now) const noexcept;

 private:
  /// The source's stream of one name.
  struct Lane {
    std::string name{};
    std::size_t kind = 0;  ///< The index of its Format.
    std::optional<StreamId> stream{};
    /// Its payloads are what piled up in an outage, so their lateness is no jitter.
    bool catching_up = false;
    std::optional<SoundPlayer> sound{};
  };

  void allow_for(Lane& lane, Duration lateness, Instant now);
  double adjust_margin();
  void play_sound(const TickSpan& tick, av::CorrectedSource& out);

  const av::CorrectorOptions* options_;
  Duration tick_;
  Timeline timeline_;
  std::vector<Lane> lanes_;
  PictureStore pictures_;
  std::deque<TimedArrival> ancillary_;

  PeerId sender_{};
  bool disconnected_ = false;
  std::optional<Instant> away_since_;

  Duration margin_;
  /// The margin that payloads have needed in this period and the last.
  Duration needed_now_{};
  Duration needed_before_{};
  Instant period_end_{};
};

}  // namespace framewire::detail
