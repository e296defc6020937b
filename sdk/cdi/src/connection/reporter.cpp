#include "connection/reporter.hpp"

#include "connection/callback_thread.hpp"

namespace framewire::detail::cdi_api {

Reporter::Reporter(CdiCoreStatsCallback callback, CdiUserCbParameter parameter,
                   CdiStatsConfigData config)
    : callback_(callback), parameter_(parameter) {
  configure(config);
}

void Reporter::start(CdiLogHandle log) {
  if (callback_ != nullptr) thread_ = start_callback_thread(log, [this] { run(); });
}

void Reporter::stop() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_one();
  if (thread_.joinable()) thread_.join();
}

void Reporter::configure(CdiStatsConfigData config) {
  const std::lock_guard lock(mutex_);
  period_ = std::chrono::seconds(config.stats_period_seconds);
  due_ = period_.count() == 0 ? Instant::max() : std::chrono::steady_clock::now() + period_;
  changed_.notify_one();
}

std::shared_ptr<Meter> Reporter::add_meter(const std::string& name) {
  auto meter = std::make_shared<Meter>(name);
  const std::lock_guard lock(mutex_);
  if (callback_ != nullptr) meters_.push_back(meter);
  return meter;
}

void Reporter::run() {
  for (bool is_last = false; !is_last;) {
    std::unique_lock lock(mutex_);
    while (!stopping_ && std::chrono::steady_clock::now() < due_)
      changed_.wait_until(lock, Instant(due_));
    is_last = stopping_;
    // Periods that a slow callback has missed are skipped.
    if (!is_last) due_ += period_ * ((std::chrono::steady_clock::now() - due_) / period_ + 1);
    guarded([&] {
      std::vector<CdiTransferStats> stats = read_meters();
      lock.unlock();
      const CdiCoreStatsCbData data{static_cast<int>(stats.size()), stats.data(), parameter_};
      if (!stats.empty()) callback_(&data);
      return kCdiStatusOk;
    });
  }
}

std::vector<CdiTransferStats> Reporter::read_meters() {
  std::vector<CdiTransferStats> stats;
  for (auto meter = meters_.begin(); meter != meters_.end();) {
    const bool is_final = meter->use_count() == 1;
    stats.push_back((*meter)->take());
    meter = is_final ? meters_.erase(meter) : meter + 1;
  }
  return stats;
}

}  // namespace framewire::detail::cdi_api
