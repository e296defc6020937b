#pragma once

#include <chrono>

#include "cdi_utility_api.h"
#include "framewire/time.hpp"

namespace framewire::detail::cdi_api {

inline Timestamp from_ptp(CdiPtpTimestamp time) {
  return Timestamp(std::chrono::seconds(time.seconds) + Duration(time.nanoseconds));
}

inline CdiPtpTimestamp to_ptp(Timestamp time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time.time_since_epoch());
  return {static_cast<std::uint32_t>(seconds.count()),
          static_cast<std::uint32_t>((time.time_since_epoch() - seconds).count())};
}

inline std::uint64_t whole_microseconds(Duration duration) {
  return static_cast<std::uint64_t>(duration / std::chrono::microseconds(1));
}

}  // namespace framewire::detail::cdi_api
