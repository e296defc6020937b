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
template <typename Letter>
class Inbox : Pinned {
 public:
  void post(Letter letter) {
    const std::lock_guard lock(mutex_);
    letters_.push_back(std::move(letter));
    changed_.notify_one();
  }

  void close() {
    const std::lock_guard lock(mutex_);
    closed_ = true;
    changed_.notify_one();
  }

  /// Hands every letter to `take`, until the inbox is closed and empty.
  template <typename Taker>
  void serve(Taker take) {
    for (std::vector<Letter> batch; collect(batch); batch.clear()) {
      for (Letter& letter : batch) {
        guarded([&] {
          take(std::move(letter));
          return kCdiStatusOk;
        });
      }
    }
  }

  /// For the serving thread. Returns false, at once, if the inbox is closed.
  bool sleep_until(Instant time) {
    std::unique_lock lock(mutex_);
    while (!closed_ && std::chrono::steady_clock::now() < time) changed_.wait_until(lock, time);
    return !closed_;
  }

 private:
  bool collect(std::vector<Letter>& batch) {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [this] { return closed_ || !letters_.empty(); });
    batch.swap(letters_);
    return !batch.empty();
  }

  std::mutex mutex_;
  std::condition_variable changed_;
  std::vector<Letter> letters_;
  bool closed_ = false;
};

}  // namespace framewire::detail::cdi_api
