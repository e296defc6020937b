#pragma once

#include <atomic>
#include <functional>
#include <thread>

namespace framewire::command {

/// Leaves SIGINT, SIGTERM and SIGHUP to a SignalWatch, and makes a closed pipe or a file size limit
/// an error of write(). It must come before any thread is made.
void take_over_signals();

/// Calls `stop` on a thread of its own at the first of those signals. Should that not end the
/// program, as when its output is a pipe that nobody reads, a later signal does.
class SignalWatch {
 public:
  explicit SignalWatch(std::function<void()> stop);
  SignalWatch(const SignalWatch&) = delete;
  SignalWatch& operator=(const SignalWatch&) = delete;
  ~SignalWatch();

 private:
  void watch();

  std::function<void()> stop_;
  std::atomic<bool> leaving_ = false;
  std::thread thread_;
};

}  // namespace framewire::command
