#include "connection/meter.hpp"

#include <algorithm>
#include <climits>

#include "cdi_core_api.h"
#include "cdi_os_api.h"
#include "common/timestamps.hpp"

namespace framewire::detail::cdi_api {
namespace {

constexpr std::size_t kMostTimes = 8192;

}  // namespace

Meter::Meter(const std::string& name) {
  CdiOsStrCpy(stats_.stream_name_str, sizeof stats_.stream_name_str, name.c_str());
  stats_.endpoint_stats.poll_thread_load = -1;
  times_us_.reserve(kMostTimes);
}

void Meter::count_transfer(std::uint64_t bytes, Duration time, bool is_late) {
  const auto time_us = static_cast<std::uint32_t>(
      std::min<std::uint64_t>(whole_microseconds(std::max(time, Duration{})), UINT32_MAX));
  const std::lock_guard lock(mutex_);
  CdiPayloadCounterStats& totals = stats_.payload_counter_stats;
  ++totals.num_payloads_transferred;
  totals.num_payloads_late += is_late ? 1 : 0;
  totals.num_bytes_transferred += bytes;

  CdiPayloadTimeIntervalStats& times = stats_.payload_time_interval_stats;
  if (times.transfer_count == INT_MAX) return;
  times.transfer_time_min =
      times.transfer_count == 0 ? time_us : std::min(times.transfer_time_min, time_us);
  times.transfer_time_max = std::max(times.transfer_time_max, time_us);
  times.transfer_time_sum += time_us;
  if (times.transfer_count++ % stride_ == 0) times_us_.push_back(time_us);
  if (times_us_.size() < kMostTimes) return;
  for (std::size_t index = 0; index < kMostTimes / 2; ++index)
    times_us_[index] = times_us_[2 * index];
  times_us_.resize(kMostTimes / 2);
  stride_ *= 2;
}

void Meter::count_drops(std::uint64_t payloads) {
  const std::lock_guard lock(mutex_);
  stats_.payload_counter_stats.num_payloads_dropped += payloads;
}

void Meter::count_peer_change(bool was_loss, bool remains_connected) {
  const std::lock_guard lock(mutex_);
  stats_.endpoint_stats.dropped_connection_count += was_loss ? 1 : 0;
  stats_.endpoint_stats.connected = remains_connected;
}

CdiTransferStats Meter::take() {
  const std::lock_guard lock(mutex_);
  CdiTransferStats taken = stats_;
  taken.timestamp_in_ms_since_epoch = CdiCoreGetUtcTimeMicroseconds() / 1000;
  if (!times_us_.empty()) {
    std::sort(times_us_.begin(), times_us_.end());
    const auto percentile = [&](std::size_t rank) {
      return times_us_[times_us_.size() * rank / 100];
    };
    taken.payload_time_interval_stats.transfer_time_P50 = percentile(50);
    taken.payload_time_interval_stats.transfer_time_P90 = percentile(90);
    taken.payload_time_interval_stats.transfer_time_P99 = percentile(99);
  }
  stats_.payload_time_interval_stats = {};
  times_us_.clear();
  stride_ = 1;
  return taken;
}

}  // namespace framewire::detail::cdi_api
