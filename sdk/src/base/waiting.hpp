#pragma once

#include <chrono>
#include <condition_variable>
#include <mutex>

#include "framewire/time.hpp"

namespace framewire::detail {

/// `start` + `span`, or the end of time where that would overflow.
inline Instant after(Instant start, Duration span) noexcept {
  return span >= Instant::max() - start ? Instant::max() : start + span;
}

/// Set while this thread runs an I/O loop. What it would wait for could not happen meanwhile.
inline thread_local bool t_must_not_wait = false;

/// Waits for `ready`, unless this is an I/O thread, and returns whether it holds.
template <typename Predicate>
bool wait_for(std::condition_variable& changed, std::unique_lock<std::mutex>& lock,
              Duration timeout, Predicate ready) {
  if (ready()) return true;
  if (timeout <= Duration{} || t_must_not_wait) return false;
  const Instant deadline = after(std::chrono::steady_clock::now(), timeout);
  if (deadline != Instant::max()) return changed.wait_until(lock, deadline, ready);
  changed.wait(lock, ready);
  return true;
}

}  // namespace framewire::detail
