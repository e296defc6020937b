#pragma once

#include <optional>
#include <string>
#include <unordered_set>
#include <vector>

#include "media/sets/track.hpp"

namespace framewire::detail {
namespace sets {

/// The streams whose payloads go into sets together.
struct Source {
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
  std::optional<Arrival> previous_frame{};

  /// A frame's own time, and any sliver that jitter left between it and the last frame.
  [[nodiscard]] Window window_of(const Held& frame) const noexcept;

  /// The frame's time that holds `moment`, among those that start whole periods from `origin`.
  [[nodiscard]] Window window_at(Timestamp moment, Timestamp origin) const noexcept;

  [[nodiscard]] bool companions_settled(Timestamp end) const noexcept;

  /// Takes a window's companions into a set, with the frame at this index if there is one.
  FrameSet take_set(Window window, std::optional<std::size_t> frame);
};

}  // namespace sets

/// Sorts a receiver's events by source.
class FrameSources {
 public:
  explicit FrameSources(SourceOptions options);

  /// Returns the track that took a payload, if one did.
  sets::Track* push(ReceiverEvent event, Instant now);

  /// Forgets the streams that have ended and hold nothing.
  void prune();

  [[nodiscard]] std::vector<sets::Source>& all() noexcept { return sources_; }
  [[nodiscard]] Duration tolerance(const sets::Source& source) const noexcept;

 private:
  struct Place {
    sets::Source* source = nullptr;
    sets::Track* track = nullptr;
  };

  Place find(StreamId stream);
  Place find_or_admit(const StreamRef& stream);
  void note_change(const StreamEvent& event);

  SourceOptions options_;
  std::vector<sets::Source> sources_;
  std::unordered_set<StreamId> excluded_;
};

}  // namespace framewire::detail
