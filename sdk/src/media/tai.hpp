#pragma once

#include "framewire/clock.hpp"

namespace framewire::detail {

struct TaiReading {
  Timestamp time;
  ClockSource source;
};

/// The time, from a reading of CLOCK_TAI and a later one of CLOCK_REALTIME.
constexpr TaiReading tai_from(Duration kernel_tai, Duration utc) noexcept {
  // TAI has led UTC by this since 2017.
  constexpr std::chrono::seconds kLeapSeconds{37};
  // A kernel that nobody told starts at 0 and counts only the leap seconds that it sees. A pause
  // between the readings can but lower the difference, and the fallback is then as good.
  constexpr std::chrono::seconds kLeastTrueOffset{30};
  if (kernel_tai - utc >= kLeastTrueOffset) return {Timestamp(kernel_tai), ClockSource::kernel_tai};
  return {Timestamp(utc + kLeapSeconds), ClockSource::system_utc};
}

}  // namespace framewire::detail
