#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "base/pinned.hpp"
#include "cdi_logger_api.h"
#include "common/boundary.hpp"
#include "framewire/time.hpp"

namespace framewire::detail::cdi_api {

inline thread_local bool runs_callbacks = false;

/// As guarded(), for a body that waits for callbacks to end, and so could wait for itself.
template <typename Body>
CdiReturnStatus outside_callbacks(Body body) noexcept {
  if (!runs_callbacks) return guarded(body);
  return refuse(kCdiStatusNonFatal, "a callback can destroy nothing: leave that to another thread");
}

/// Starts a thread for the application's callbacks, which log to `log`.
template <typename Body>
std::thread start_callback_thread(CdiLogHandle log, Body body) {
  return std::thread([log, body] {
    runs_callbacks = true;
    CdiLoggerThreadLogSet(log);
    ::pthread_setname_np(::pthread_self(), "cdi-callbacks");
    body();
  });
}

/// Carries events in order from the I/O thread, which must never wait, to a callback thread.
template <typename Event>
class CallbackQueue : Pinned {
 public:
  void post(Event event) {
    const std::lock_guard lock(mutex_);
    events_.push_back(std::move(event));
    changed_.notify_one();
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

  /// Hands every event to `take`, until the queue is closed and empty.
  template <typename Taker>
  void serve(Taker take) {
    for (std::vector<Event> batch; collect(batch); batch.clear()) {
      for (Event& event : batch) {
        guarded([&] {
          take(std::move(event));
          return kCdiStatusOk;
        });
      }
    }
  }

  /// For the serving thread. Returns false, at once, if the queue is closed.
  bool sleep_until(Instant time) {
    std::unique_lock lock(mutex_);
    while (!closed_ && std::chrono::steady_clock::now() < time) changed_.wait_until(lock, time);
    return !closed_;
  }

 private:
  bool collect(std::vector<Event>& batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !events_.empty(); });
    batch.swap(events_);
    return !batch.empty();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Event> events_;
  bool closed_ = false;
};

}  // namespace framewire::detail::cdi_api
