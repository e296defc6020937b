#pragma once

#include <atomic>
#include <cstdint>

#include "base/pinned.hpp"
#include "framewire/time.hpp"

namespace framewire::detail {

class Loop;

/// As the time of the next step: none is due.
inline constexpr Instant kNever = Instant::max();
inline constexpr Instant kAtOnce = Instant::min();

/// Something that a Loop steps: when it is woken, when one of its Watches fires, and when the time
/// that it asked for has come. It is made, stepped and destroyed on the loop's thread.
class Worker : Pinned {
 public:
  explicit Worker(Loop& loop);
  virtual ~Worker();

  /// Does a bounded amount of work without blocking, and returns when it next needs to run.
  /// It may destroy any worker, and this one as its last act.
  virtual Instant step(Instant now) = 0;

  /// Does what it was woken for on the thread that woke it, if that is quick, and returns when it
  /// needs a step: kAtOnce if it declines. It must not call the application, raise a signal, or
  /// destroy a worker.
  virtual Instant assist(Instant /*now*/) { return kAtOnce; }

  /// Asks for a step soon. Safe to call from any thread.
  void wake();

  [[nodiscard]] Loop& loop() const noexcept { return loop_; }

 private:
  friend class Assist;
  friend class Loop;
  void schedule();

  Loop& loop_;
  std::atomic<bool> woken_ = false;
  Instant due_ = kNever;
};

/// Steps a worker when a descriptor becomes ready. It is edge-triggered: each flag starts true,
/// and stays true until the owner, having found nothing more to read or no room to write, clears
/// it. The descriptor must outlive the watch.
class Watch : Pinned {
 public:
  enum class Interest : std::uint8_t { read, read_write };

  /// While the kernel has no room for it, it fires every few milliseconds instead.
  Watch(Worker& worker, int descriptor, Interest interest = Interest::read);
  ~Watch();

  bool readable = true;
  bool writable = true;
  bool hung_up = false;  ///< The peer has closed or the socket has failed. Nothing clears it.

 private:
  friend class Loop;
  Worker& worker_;
  int descriptor_;
  std::uint32_t events_;
};

}  // namespace framewire::detail
