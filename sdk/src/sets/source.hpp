#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "framewire/timeline.hpp"
#include "sets/track.hpp"

namespace framewire::detail {
namespace sets {

/// The streams whose payloads go into sets together: a group of one incarnation of a source.
struct Source {
  SourceId id{};
  std::uint64_t incarnation = 0;
  PeerId sender{};
  std::string group{};
  /// Until there is one, the source takes no payloads.
  std::optional<Track> video{};
  std::vector<Track> companions{};
  /// The last that the video's format stated.
  Duration period{};

  /// The end of the last frame that went out, and of the last set, with a frame or without.
  std::optional<Timestamp> frame_end{};
  Timestamp set_end = Timestamp::min();

  // For a FrameSynchronizer.
  std::optional<Arrival> previous_frame{};
  bool disconnected = false;
  /// Onto the switcher's clock, while the source's own is nowhere near it.
  std::optional<Timeline> timeline{};

  /// A frame's own time, and any sliver that jitter left between it and the last frame.
  [[nodiscard]] Window window_of(const Held& frame) const noexcept;

  /// The frame's time that holds `moment`, among those that start whole periods from `origin`.
  [[nodiscard]] Window window_at(Timestamp moment, Timestamp origin) const noexcept;

  [[nodiscard]] bool companions_settled(Timestamp end) const noexcept;

  /// Takes a window's companions into a set, with the frame at this index if there is one.
  FrameSet take_set(Window window, std::optional<std::size_t> frame);
};

}  // namespace sets

/// Sorts a receiver's events by source. Sources are in the order of their ids, and so keep their
/// places when their senders are restarted.
class FrameSources {
 public:
  explicit FrameSources(SourceOptions options);

  struct Place {
    sets::Source* source = nullptr;
    sets::Track* track = nullptr;
  };

  /// Returns the place of a payload that goes into sets. Any other event is noted and passed on.
  Place sort(ReceiverEvent& event);

  /// Forgets the streams that have ended and hold nothing.
  void prune();

  [[nodiscard]] std::vector<sets::Source>& all() noexcept { return sources_; }
  [[nodiscard]] Duration tolerance(const sets::Source& source) const noexcept;

  /// The time that a FrameSynchronizer was last asked for.
  std::optional<Timestamp> asked{};

 private:
  Place find(StreamId stream);
  Place find_or_admit(const StreamRef& stream);
  void note_change(const StreamEvent& event);

  SourceOptions options_;
  std::vector<sets::Source> sources_;
  std::unordered_set<StreamId> excluded_;
};

}  // namespace framewire::detail
