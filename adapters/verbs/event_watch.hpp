#pragma once

#include <optional>

#include "io/worker.hpp"

namespace framewire::detail::verbs {

/// Says when a descriptor of events is worth a read. Until a worker watches it, that is always.
class EventWatch {
 public:
  explicit EventWatch(int descriptor) noexcept : descriptor_(descriptor) {}

  /// As DataPath::watch().
  void watch(Worker* worker) {
    watch_.reset();
    if (worker != nullptr) watch_.emplace(*worker, descriptor_);
  }

  /// What `read` gives, which is false if no event is waiting.
  template <typename Read>
  auto next(Read read) -> decltype(read()) {
    if (watch_ && !watch_->readable) return {};
    auto event = read();
    if (watch_) watch_->readable = static_cast<bool>(event);
    return event;
  }

  /// Has the next call read, although the loop has not told of an event yet.
  void look_now() noexcept {
    if (watch_) watch_->readable = true;
  }

 private:
  int descriptor_;
  std::optional<Watch> watch_;
};

}  // namespace framewire::detail::verbs
