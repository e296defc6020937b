#pragma once

#include <rdma/fi_eq.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>

#include "adapters/fabric/completion_waiter.hpp"
#include "adapters/fabric/domain.hpp"

namespace framewire::detail::fabric {

class CompletionQueue {
 public:
  /// No provider is sure to guard against overrun, so `entries` must cover all that can complete
  /// between two reads. With `waitable`, it gets a descriptor if the provider has one to give.
  static Result<CompletionQueue> open(const Domain& domain, std::size_t entries, bool waitable);

  /// Lets the provider make progress, and returns the part of `room` that it filled.
  /// An operation that failed is an error.
  Result<std::span<const Completion>> read(std::span<Completion> room);

  [[nodiscard]] bool is_waitable() const noexcept { return descriptor_ >= 0; }
  /// Returns what becomes readable when read() has work, or -1. The queue owns it. From then on
  /// the queue must not move.
  int start_waiting();
  /// Due before the queue's endpoint is closed. It may block.
  void stop_waiting() noexcept { waiter_.reset(); }
  /// Arms the descriptor. False means that there is work already, which it will not announce.
  [[nodiscard]] bool arm();

  [[nodiscard]] fid_cq* get() const noexcept { return queue_.get(); }

 private:
  CompletionQueue(const Domain& domain, fid_cq* queue, std::size_t entries) noexcept
      : domain_(&domain), queue_(queue), entries_(entries) {}
  static Result<CompletionQueue> open_with(const Domain& domain, std::size_t entries,
                                           fi_wait_obj wait);
  Error take_error();

  const Domain* domain_;
  Handle<fid_cq> queue_;
  std::size_t entries_;
  int descriptor_ = -1;
  std::optional<EventFlag> waiter_flag_;
  std::unique_ptr<CompletionWaiter> waiter_;
};

/// Takes the errors that belong to no operation. Without one, the efa provider aborts on them.
class EventQueue {
 public:
  static Result<EventQueue> open(const Domain& domain);

  /// Fails with the first such error, if there is one.
  Result<void> check();

  [[nodiscard]] fid_eq* get() const noexcept { return queue_.get(); }

 private:
  EventQueue(const Domain& domain, fid_eq* queue) noexcept : domain_(&domain), queue_(queue) {}

  const Domain* domain_;
  Handle<fid_eq> queue_;
};

}  // namespace framewire::detail::fabric
