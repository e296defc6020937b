#include "io/background.hpp"

#include <sched.h>
#include <unistd.h>

#include <deque>
#include <system_error>

#include "base/signals.hpp"
#include "base/waiting.hpp"

namespace framewire::detail {
namespace {

/// A new thread inherits the core and the real-time priority of the I/O thread that starts it, and
/// would then take that thread's time after all.
void set_apart_from_io(std::thread& thread) {
  const sched_param ordinary{};
  ::pthread_setschedparam(thread.native_handle(), SCHED_OTHER, &ordinary);
  cpu_set_t cores;
  if (::sched_getaffinity(::getpid(), sizeof cores, &cores) == 0) {
    ::pthread_setaffinity_np(thread.native_handle(), sizeof cores, &cores);
  }
}

}  // namespace

Background::~Background() {
  for (Thread& thread : threads_) {
    is_ready(thread.done) ? thread.handle.join() : thread.handle.detach();
  }
}

void Background::wait_until(Instant deadline) {
  if (t_must_not_wait) return;
  const std::lock_guard lock(mutex_);
  threads_.remove_if([&](Thread& thread) {
    if (thread.done.wait_until(deadline) != std::future_status::ready) return false;
    thread.handle.join();
    return true;
  });
}

void Background::start(const std::function<void()>& task) {
  if (simulated_) return simulated_(task);
  const std::lock_guard lock(mutex_);
  threads_.remove_if([](Thread& thread) {
    if (is_ready(thread.done)) thread.handle.join();
    return !thread.handle.joinable();
  });
  std::promise<void> placed;
  std::packaged_task<void()> body([task, is_placed = placed.get_future()] {
    ::pthread_setname_np(::pthread_self(), "framewire-bg");
    task();
    // The settings below need a thread that is still there.
    is_placed.wait();
  });
  std::future<void> done = body.get_future();
  try {
    const SignalsBlocked blocked;
    threads_.push_back({std::thread(std::move(body)), std::move(done)});
  } catch (const std::system_error&) {
    // With no thread to be had, a late frame is better than a device that is never closed.
    return task();
  }
  set_apart_from_io(threads_.back().handle);
  placed.set_value();
}

struct BackgroundQueue::State {
  void run_tasks() {
    std::unique_lock lock(mutex);
    while (!tasks.empty()) {
      std::packaged_task<void()> task = std::move(tasks.front());
      tasks.pop_front();
      lock.unlock();
      std::exchange(task, {})();
      lock.lock();
      if (worker != nullptr) worker->wake();
    }
    is_running = false;
  }

  std::mutex mutex;
  Worker* worker = nullptr;
  std::deque<std::packaged_task<void()>> tasks;
  bool is_running = false;
};

BackgroundQueue::BackgroundQueue(Background& background, Worker& worker)
    : background_(background), state_(std::make_shared<State>()) {
  state_->worker = &worker;
}

BackgroundQueue::~BackgroundQueue() {
  const std::lock_guard lock(state_->mutex);
  state_->worker = nullptr;
}

void BackgroundQueue::push(std::packaged_task<void()> task) {
  std::unique_lock lock(state_->mutex);
  state_->tasks.push_back(std::move(task));
  if (std::exchange(state_->is_running, true)) return;
  lock.unlock();
  background_.start([state = state_] { state->run_tasks(); });
}

}  // namespace framewire::detail
