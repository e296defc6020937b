#pragma once

#include <chrono>
#include <cstdint>

namespace framewire {

using Duration = std::chrono::nanoseconds;

/// A moment on this host's monotonic clock. Deadlines and pacing use it.
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

/// As a timeout: wait without limit.
inline constexpr Duration kForever = Duration::max();

/// The epoch of PTP and SMPTE ST 2059: 1970-01-01 00:00:00 TAI.
struct TaiEpoch {};

/// The time that a payload belongs to. The transport carries it unchanged.
using Timestamp = std::chrono::time_point<TaiEpoch, Duration>;

/// An exact ratio, such as a frame rate. 120/2 equals 60/1.
struct Rational {
  std::uint32_t numerator = 0;
  std::uint32_t denominator = 1;

  friend constexpr bool operator==(Rational left, Rational right) noexcept {
    return std::uint64_t{left.numerator} * right.denominator ==
           std::uint64_t{right.numerator} * left.denominator;
  }
};

}  // namespace framewire
