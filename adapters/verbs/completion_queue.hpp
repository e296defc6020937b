#pragma once

#include <cstdint>
#include <span>

#include "adapters/verbs/device.hpp"

namespace framewire::detail::verbs {

/// A descriptor to sleep on, for any number of completion queues.
class CompletionChannel {
 public:
  static Result<CompletionChannel> create(const Device& device);

  [[nodiscard]] ibv_comp_channel* get() const noexcept { return channel_.get(); }
  [[nodiscard]] int descriptor() const noexcept { return channel_->fd; }

  /// Takes and acknowledges a wake-up, without waiting. Returns its queue, which is no longer
  /// armed, or null.
  const ibv_cq* next_wake_up();

 private:
  CompletionChannel(const Verbs& verbs, Handle<ibv_comp_channel> channel) noexcept;

  const Verbs* verbs_;
  Handle<ibv_comp_channel> channel_;
};

class CompletionQueue {
 public:
  /// An overrun is fatal, and a failure completes unsignalled requests too, so `capacity` has to
  /// cover every request that can be posted.
  static Result<CompletionQueue> create(const Device& device, const CompletionChannel& channel,
                                        std::uint32_t capacity);

  [[nodiscard]] ibv_cq* get() const noexcept { return queue_.get(); }

  /// Fills the front of `room` with completions, without waiting.
  Result<std::span<const ibv_wc>> poll(std::span<ibv_wc> room);

  /// Asks for one wake-up, at the next completion. Those already queued cause none, so poll once
  /// more before sleeping.
  Result<void> arm();

 private:
  explicit CompletionQueue(Handle<ibv_cq> queue) noexcept;

  Handle<ibv_cq> queue_;
};

}  // namespace framewire::detail::verbs
