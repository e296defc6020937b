#include "adapters/verbs/lane_queues.hpp"

#include <utility>

namespace framewire::detail::verbs {

Result<std::unique_ptr<LaneQueues>> LaneQueues::create(const Device& device,
                                                       const ProtectionDomain& domain,
                                                       const QueuePairShape& shape) {
  Result<CompletionChannel> channel = CompletionChannel::create(device);
  if (!channel) return channel.error();
  auto made = std::make_unique<LaneQueues>(*std::move(channel));
  for (Queues& lane : made->lanes_) {
    Result<CompletionQueue> completions =
        CompletionQueue::create(device, made->channel_, shape.sends + shape.receives);
    if (!completions) return completions.error();
    lane.completions = *std::move(completions);
    Result<QueuePair> pair = QueuePair::create(domain, *lane.completions, shape);
    if (!pair) return pair.error();
    lane.pair = *std::move(pair);
  }
  return made;
}

LaneQueues::LaneQueues(CompletionChannel channel)
    : channel_(std::move(channel)), wake_ups_(channel_.descriptor()) {}

Result<std::span<const ibv_wc>> LaneQueues::poll(Lane lane) {
  Result<std::span<const ibv_wc>> taken = lanes_[lane].completions->poll(batch_);
  lanes_[lane].backlog = taken && taken->size() == batch_.size();
  return taken;
}

Result<bool> LaneQueues::prepare_to_sleep() {
  // Wake-ups are taken here and not in poll(), so that their system calls follow the delivery.
  while (const ibv_cq* woken = wake_ups_.next([&] { return channel_.next_wake_up(); })) {
    for (Queues& lane : lanes_) {
      if (lane.completions->get() == woken) lane.armed = false;
    }
  }
  bool may_sleep = true;
  for (Queues& lane : lanes_) {
    if (lane.backlog || !lane.armed) may_sleep = false;
    if (lane.backlog || lane.armed) continue;
    FRAMEWIRE_TRY(lane.completions->arm());
    lane.armed = true;
  }
  return may_sleep;
}

}  // namespace framewire::detail::verbs
