#pragma once

#include <chrono>
#include <condition_variable>
#include <memory>
#include <mutex>
#include <thread>
#include <vector>

#include "base/pinned.hpp"
#include "cdi_log_api.h"
#include "connection/meter.hpp"

namespace framewire::detail::cdi_api {

/// Calls a connection's statistics callback, on a thread of its own. Without a callback it has
/// none.
class Reporter : Pinned {
 public:
  Reporter(CdiCoreStatsCallback callback, CdiUserCbParameter parameter, CdiStatsConfigData config);
  ~Reporter() { stop(); }

  void start(CdiLogHandle log);
  /// Makes the last report.
  void stop();

  void configure(CdiStatsConfigData config);

  /// A meter that nobody else holds any more appears in one more report.
  std::shared_ptr<Meter> add_meter(const std::string& name);

 private:
  void run();
  std::vector<CdiTransferStats> read_meters();

  const CdiCoreStatsCallback callback_;
  void* const parameter_;
  std::mutex mutex_;
  std::condition_variable changed_;
  std::chrono::seconds period_{};
  Instant due_ = Instant::max();
  bool stopping_ = false;
  std::vector<std::shared_ptr<Meter>> meters_;
  std::thread thread_;
};

}  // namespace framewire::detail::cdi_api
