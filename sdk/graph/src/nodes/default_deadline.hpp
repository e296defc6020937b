#pragma once

#include <chrono>
#include <optional>

#include "framewire/frame_time.hpp"
#include "framewire/graph/track.hpp"

namespace framewire::detail {

/// The deadline of a track whose link names none: one frame's time for video.
inline std::optional<Duration> default_deadline(const graph::Track& track) {
  if (track.pace == graph::Pace::unpaced) return std::nullopt;
  const auto* video = std::get_if<VideoFormat>(&track.format);
  if (video == nullptr || video->rate.numerator == 0) return std::chrono::milliseconds(40);
  return frame_offset(video->rate, 1);
}

}  // namespace framewire::detail
