#pragma once

#include <rdma/fi_eq.h>

#include <atomic>
#include <future>
#include <mutex>
#include <span>

#include "base/event_flag.hpp"
#include "base/pinned.hpp"
#include "base/ring.hpp"

namespace framewire::detail::fabric {

using Completion = fi_cq_data_entry;

/// A thread that sleeps in fi_cq_sread(), and raises a flag for what that returns.
///
/// The efa fabric of libfabric 2.5 and 2.6 asks its device for the next event only within that
/// call. After fi_trywait(), its descriptor fires once and never again.
class CompletionWaiter : Pinned {
 public:
  /// The thread has the core and the priority of the caller. Throws std::system_error.
  CompletionWaiter(fid_cq* queue, std::size_t entries, const EventFlag& flag);
  /// Blocks until the thread has ended.
  ~CompletionWaiter();

  /// Moves completions into `room`, and returns their number, or what fi_cq_sread() failed with.
  ssize_t take(std::span<Completion> room);
  [[nodiscard]] bool has_news() const;

 private:
  void wait();

  fid_cq* queue_;
  const EventFlag& flag_;
  mutable std::mutex mutex_;
  Ring<Completion> taken_;
  ssize_t failure_ = 0;
  std::atomic<bool> is_stopping_ = false;
  std::future<void> thread_;
};

}  // namespace framewire::detail::fabric
