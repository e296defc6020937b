#pragma once

#include <chrono>
#include <functional>
#include <future>
#include <list>
#include <memory>
#include <mutex>
#include <thread>
#include <type_traits>
#include <utility>

#include "io/worker.hpp"

namespace framewire::detail {

/// The threads on which one sender or receiver makes the calls that may block, such as those that
/// open a device, pin memory or close an endpoint. A thread lasts only while it has work.
class Background : Pinned {
 public:
  /// Runs a task at some later time. A simulation has one in place of threads.
  using Scheduler = std::function<void(std::function<void()>)>;

  explicit Background(Scheduler simulated = {}) : simulated_(std::move(simulated)) {}
  /// A thread whose call has not returned is left to end by itself.
  ~Background();

  /// Waits until all work is done, but not past `deadline`, and not at all on an I/O thread.
  void wait_until(Instant deadline);

 private:
  friend class BackgroundQueue;
  struct Thread {
    std::thread handle;
    std::future<void> done;
  };

  void start(const std::function<void()>& task);

  const Scheduler simulated_;
  std::mutex mutex_;
  std::list<Thread> threads_;
};

/// Does a worker's blocking calls one after another, and wakes it after each. One that never
/// returns holds up no other queue.
///
/// Work goes on after the queue, its worker and their engine have gone, so it must own or share all
/// that it touches. What it has captured is destroyed in the background too.
class BackgroundQueue : Pinned {
 public:
  BackgroundQueue(Background& background, Worker& worker);
  ~BackgroundQueue();

  /// The result goes with its future, which may be on the I/O thread. So whatever blocks in its
  /// destructor belongs in state that the work shares, not in the result.
  template <typename Work>
  std::future<std::invoke_result_t<Work&>> run(Work work) {
    // A packaged_task keeps its function for as long as the future lives.
    std::packaged_task<std::invoke_result_t<Work&>()> task([work = std::move(work)]() mutable {
      Work taken = std::move(work);
      return taken();
    });
    auto result = task.get_future();
    push(std::packaged_task<void()>(std::move(task)));
    return result;
  }

  /// Destroys `object` once the work before it is done.
  template <typename Object>
  void dispose(Object object) {
    run([object = std::move(object)] {});
  }

 private:
  struct State;
  void push(std::packaged_task<void()> task);

  Background& background_;
  std::shared_ptr<State> state_;
};

template <typename T>
bool is_ready(const std::future<T>& result) {
  return result.wait_for(std::chrono::seconds(0)) == std::future_status::ready;
}

}  // namespace framewire::detail
