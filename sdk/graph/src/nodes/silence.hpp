#pragma once

#include <algorithm>
#include <chrono>
#include <optional>

#include "framewire/format.hpp"
#include "framewire/frame_time.hpp"

namespace framewire::detail {

inline constexpr Duration kLeastSilence = std::chrono::seconds(1);

/// How long a stream may go without a payload before it has stalled: a second, or two payloads if
/// that is longer. Nothing for captions, cues and other data, which come only when there are some.
inline std::optional<Duration> silence_allowed(const Format& format) {
  Duration two_payloads{};
  if (const auto* video = std::get_if<VideoFormat>(&format)) {
    if (video->rate.numerator != 0) two_payloads = frame_offset(video->rate, 2);
  } else if (const auto* audio = std::get_if<AudioFormat>(&format)) {
    two_payloads =
        Duration(std::chrono::seconds(2)) * audio->max_samples / std::max(audio->sample_rate, 1U);
  } else {
    return std::nullopt;
  }
  return std::clamp<Duration>(two_payloads, kLeastSilence, std::chrono::hours(1));
}

}  // namespace framewire::detail
