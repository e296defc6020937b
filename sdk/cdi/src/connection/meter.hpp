#pragma once

#include <cstdint>
#include <mutex>
#include <string>
#include <vector>

#include "cdi_statistics.h"
#include "framewire/time.hpp"

namespace framewire::detail::cdi_api {

/// Counts what an endpoint's callbacks are told. Status has no figures by interval, which CDI's
/// statistics need. Safe to use from any thread.
class Meter {
 public:
  explicit Meter(const std::string& name);

  void count_transfer(std::uint64_t bytes, Duration time, bool is_late);
  void count_drops(std::uint64_t payloads);
  /// `remains_connected` says whether the endpoint has a peer after the change.
  void count_peer_change(bool was_loss, bool remains_connected);

  /// The totals, and the times since the last call.
  CdiTransferStats take();

 private:
  std::mutex mutex_;
  CdiTransferStats stats_{};
  /// Every `stride_`th time of the interval, so that a long one takes no more memory.
  std::vector<std::uint32_t> times_us_;
  int stride_ = 1;
};

}  // namespace framewire::detail::cdi_api
