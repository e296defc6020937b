#pragma once

#include <chrono>

namespace framewire::probe {

// The protocols are told the time, and never read a clock.
using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

}  // namespace framewire::probe
