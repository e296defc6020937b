#pragma once

#include <chrono>
#include <optional>

#include "framewire/frame_time.hpp"
#include "framewire/graph/track.hpp"

namespace framewire::detail {

/// How far in time a track's payloads have come. It tells whether a picture has all of its sound.
class Coverage {
 public:
  void note(const graph::Frame& frame) {
    start_ = frame.timestamp.time_since_epoch();
    length_.reset();
    if (const auto* audio = std::get_if<AudioFormat>(&frame.track->format)) {
      length_ = Seconds(static_cast<double>(frame.payload.size_bytes()) /
                        static_cast<double>(audio->sample_frame_bytes() * audio->sample_rate));
    } else if (const auto* video = std::get_if<VideoFormat>(&frame.track->format)) {
      if (video->rate.numerator != 0) length_ = frame_offset(video->rate, 1);
    }
  }

  /// Whether it has come as far as `picture`. A payload without a length lasts as long as that.
  [[nodiscard]] bool reaches(const Coverage& picture) const {
    return start_ && *start_ + length_.value_or(picture.length()) > picture.end() - kRounding;
  }

  [[nodiscard]] bool ends_before(Timestamp time) const {
    return Seconds(time.time_since_epoch()) > end() - kRounding;
  }

 private:
  // In floating point, as a peer's timestamps may be anything.
  using Seconds = std::chrono::duration<double>;
  static constexpr Seconds kRounding = std::chrono::microseconds(2);

  [[nodiscard]] Seconds length() const { return length_.value_or(2 * kRounding); }
  [[nodiscard]] Seconds end() const { return start_.value_or(Seconds()) + length(); }

  std::optional<Seconds> start_;  // Of the latest payload.
  std::optional<Seconds> length_;
};

}  // namespace framewire::detail
