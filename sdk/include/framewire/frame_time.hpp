#pragma once

#include <cstdint>

#include "framewire/export.hpp"
#include "framewire/time.hpp"

// Exact arithmetic on rational rates. Each result comes from a frame's number, never from a sum of
// rounded periods, so none drifts. Results saturate, and an unknown rate gives 0.
namespace framewire {

/// From the start of frame 0 to the start of `frame`, rounded up to a nanosecond.
FRAMEWIRE_API Duration frame_offset(Rational rate, std::int64_t frame) noexcept;

/// The frame that is current `offset` after the start of frame 0: frame_offset()'s inverse.
FRAMEWIRE_API std::int64_t frame_at(Rational rate, Duration offset) noexcept;

/// The same two on the grid of SMPTE ST 2059, where frame 0 starts at the epoch.
inline Timestamp frame_time(Rational rate, std::int64_t frame) noexcept {
  return Timestamp(frame_offset(rate, frame));
}
inline std::int64_t frame_at(Rational rate, Timestamp time) noexcept {
  return frame_at(rate, time.time_since_epoch());
}

/// The number of the audio sample that lies nearest to the start of `frame`.
FRAMEWIRE_API std::int64_t first_sample(Rational rate, std::uint32_t sample_rate,
                                        std::int64_t frame) noexcept;

/// How many samples go with `frame`: 1602, 1601, 1602, 1601, 1602 for 48 kHz at 29.97.
FRAMEWIRE_API std::uint32_t samples_in_frame(Rational rate, std::uint32_t sample_rate,
                                             std::int64_t frame) noexcept;

}  // namespace framewire
