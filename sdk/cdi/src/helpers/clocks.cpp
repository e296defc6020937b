#include <thread>

#include "cdi_core_api.h"
#include "cdi_os_api.h"
#include "common/timestamps.hpp"
#include "framewire/clock.hpp"

namespace api = framewire::detail::cdi_api;

void CdiCoreGetUtcTime(timespec* now) {
  if (now != nullptr) ::clock_gettime(CLOCK_REALTIME, now);
}

uint64_t CdiCoreGetUtcTimeMicroseconds() {
  return api::whole_microseconds(std::chrono::system_clock::now().time_since_epoch());
}

uint64_t CdiCoreGetTaiTimeMicroseconds() {
  return api::whole_microseconds(framewire::Clock().now().time_since_epoch());
}

CdiPtpTimestamp CdiCoreGetPtpTimestamp(CdiPtpTimestamp* now) {
  const CdiPtpTimestamp time = api::to_ptp(framewire::Clock().now());
  if (now != nullptr) *now = time;
  return time;
}

uint32_t CdiUtilityPtpToRtp(const CdiPtpTimestamp* time, uint32_t rate_hz) {
  const uint64_t ticks_in_fraction = uint64_t{time->nanoseconds} * rate_hz / std::nano::den;
  return time->seconds * rate_hz + static_cast<uint32_t>(ticks_in_fraction);  // Wraps, as RTP does.
}

uint64_t CdiUtilityPtpTimestampToMicroseconds(const CdiPtpTimestamp* time) {
  return api::whole_microseconds(api::from_ptp(*time).time_since_epoch());
}

uint64_t CdiOsGetMicroseconds() {
  return api::whole_microseconds(std::chrono::steady_clock::now().time_since_epoch());
}

void CdiOsSleep(uint32_t milliseconds) {
  // Programs pace themselves by sleeping for 0 in a loop, which must let the I/O thread run.
  std::this_thread::sleep_for(std::max<framewire::Duration>(std::chrono::milliseconds(milliseconds),
                                                            framewire::Duration(1)));
}

void CdiOsSleepMicroseconds(uint32_t microseconds) {
  std::this_thread::sleep_for(std::chrono::microseconds(microseconds));
}
