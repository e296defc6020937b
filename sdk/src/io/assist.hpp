#pragma once

#include <array>
#include <cstddef>
#include <mutex>

#include "io/loop.hpp"

namespace framewire::detail {

/// Lets a thread that gives a sleeping loop a little work do it itself, which is quicker than
/// waking the loop. The workers that the thread wakes while this lives get Worker::assist() when it
/// ends. If the loop is busy it changes nothing, and it never waits.
class Assist : Pinned {
 public:
  explicit Assist(Loop& loop);
  ~Assist();

  /// Whether this thread, which may be the application's, is doing a loop's work.
  [[nodiscard]] static bool is_active() noexcept;

  /// Whether this thread's assist takes the worker, which then needs no waking.
  static bool take(Worker& worker) noexcept;

 private:
  Loop& loop_;
  std::unique_lock<std::mutex> turn_;  // Not taken on the loop's own thread, which has it.
  /// Few, so that the caller is soon back at its own work.
  std::array<Worker*, 4> workers_{};
  std::size_t taken_ = 0;
  std::size_t assisted_ = 0;
};

}  // namespace framewire::detail
