#pragma once

#include <memory>
#include <optional>
#include <span>

#include "adapters/verbs/event_watch.hpp"
#include "adapters/verbs/queue_pair.hpp"

namespace framewire::detail::verbs {

/// A queue pair and a completion queue for each lane, and the means to sleep until either lane has
/// a completion.
class LaneQueues : Pinned {
 public:
  static Result<std::unique_ptr<LaneQueues>> create(const Device& device,
                                                    const ProtectionDomain& domain,
                                                    const QueuePairShape& shape);
  explicit LaneQueues(CompletionChannel channel);

  void watch(Worker* worker) { wake_ups_.watch(worker); }

  QueuePair& pair(Lane lane) { return *lanes_[lane].pair; }

  /// A bounded batch of the lane's completions, valid until the next call.
  Result<std::span<const ibv_wc>> poll(Lane lane);

  /// Whether the worker may sleep, sure to be woken by the next completion. If not, poll again.
  Result<bool> prepare_to_sleep();

 private:
  struct Queues {
    std::optional<CompletionQueue> completions;
    std::optional<QueuePair> pair;
    bool armed = false;
    bool backlog = false;  ///< The last poll may have left some behind.
  };

  CompletionChannel channel_;
  EventWatch wake_ups_;
  PerLane<Queues> lanes_;
  std::array<ibv_wc, 32> batch_{};
};

}  // namespace framewire::detail::verbs
