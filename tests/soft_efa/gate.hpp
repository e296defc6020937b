#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

namespace soft_efa {

/// Holds the threads that make one kind of call, while a test keeps it closed.
class Gate {
 public:
  void pass() {
    std::unique_lock lock(mutex_);
    if (!is_closed_) return;
    ++held_;
    changed_.notify_all();
    changed_.wait(lock, [&, round = round_] { return round_ != round; });
  }

  void let_through() {
    const std::scoped_lock lock(mutex_);
    held_ = 0;
    ++round_;
    changed_.notify_all();
  }

  void set_closed(bool is_closed) {
    const std::scoped_lock lock(mutex_);
    is_closed_ = is_closed;
    if (is_closed) return;
    held_ = 0;
    ++round_;
    changed_.notify_all();
  }

  bool wait_until_held(std::chrono::nanoseconds patience) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, patience, [&] { return is_closed_ && held_ > 0; });
  }

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  bool is_closed_ = false;
  int held_ = 0;
  unsigned round_ = 0;
};

}  // namespace soft_efa
