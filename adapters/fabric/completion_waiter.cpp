#include "adapters/fabric/completion_waiter.hpp"

#include <pthread.h>
#include <rdma/fi_errno.h>

#include <array>
#include <chrono>

namespace framewire::detail::fabric {

CompletionWaiter::CompletionWaiter(fid_cq* queue, std::size_t entries, const EventFlag& flag)
    : queue_(queue), flag_(flag) {
  taken_.reserve(entries);
  thread_ = std::async(std::launch::async, [this] { wait(); });
}

CompletionWaiter::~CompletionWaiter() {
  is_stopping_ = true;
  // The provider loses a signal that comes just as the thread goes to sleep.
  do {
    fi_cq_signal(queue_);
  } while (thread_.wait_for(std::chrono::milliseconds(1)) != std::future_status::ready);
}

void CompletionWaiter::wait() {
  ::pthread_setname_np(::pthread_self(), "framewire-cq");
  std::array<Completion, 64> room{};
  while (!is_stopping_) {
    const ssize_t count = fi_cq_sread(queue_, room.data(), room.size(), nullptr, -1);
    // A process that is stopped and continued gets EINTR, even with its signals blocked.
    if (count == -FI_EAGAIN || count == -FI_ECANCELED || count == -FI_EINTR) continue;
    {
      const std::lock_guard lock(mutex_);
      for (ssize_t index = 0; index < count; ++index) {
        taken_.push(room[static_cast<std::size_t>(index)]);
      }
      if (count < 0) failure_ = count;
    }
    flag_.raise();
    if (count < 0) return;
  }
}

ssize_t CompletionWaiter::take(std::span<Completion> room) {
  const std::lock_guard lock(mutex_);
  std::size_t count = 0;
  for (; count < room.size() && !taken_.empty(); ++count) room[count] = taken_.pop();
  return count == 0 ? failure_ : static_cast<ssize_t>(count);
}

bool CompletionWaiter::has_news() const {
  const std::lock_guard lock(mutex_);
  return !taken_.empty() || failure_ != 0;
}

}  // namespace framewire::detail::fabric
