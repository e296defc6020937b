#include "io/assist.hpp"

#include <algorithm>

namespace framewire::detail {
namespace {

thread_local Assist* t_assist = nullptr;

/// Work that comes this soon after the last is a burst, which the loop does in fewer system calls.
constexpr Duration kBurstGap = std::chrono::microseconds(3);

}  // namespace

Assist::Assist(Loop& loop) : loop_(loop) {
  if (t_assist != nullptr) return;
  if (!loop.is_on_its_thread()) {
    if (!loop.sleeping_) return;
    turn_ = std::unique_lock(loop.turn_mutex_, std::try_to_lock);
    if (!turn_) return;
  }
  if (loop.now() >= loop.assisted_at_ + kBurstGap) t_assist = this;
}

Assist::~Assist() {
  if (t_assist != this) return;
  while (assisted_ < taken_) {
    Worker& worker = *workers_[assisted_++];
    if (worker.assist(loop_.now()) < worker.due_) worker.schedule();
  }
  loop_.assisted_at_ = loop_.now();
  t_assist = nullptr;
}

bool Assist::is_active() noexcept { return t_assist != nullptr; }

bool Assist::take(Worker& worker) noexcept {
  Assist* const assist = t_assist;
  if (assist == nullptr || &assist->loop_ != &worker.loop()) return false;
  const auto end = assist->workers_.begin() + assist->taken_;
  if (std::find(assist->workers_.begin() + assist->assisted_, end, &worker) != end) return true;
  if (assist->taken_ == assist->workers_.size()) return false;
  assist->workers_[assist->taken_++] = &worker;
  return true;
}

}  // namespace framewire::detail
