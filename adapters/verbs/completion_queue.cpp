#include "adapters/verbs/completion_queue.hpp"

#include <utility>

#include "base/locked_memory.hpp"

namespace framewire::detail::verbs {

Result<CompletionChannel> CompletionChannel::create(const Device& device) {
  const Verbs& verbs = device.verbs();
  Handle<ibv_comp_channel> channel(verbs.create_comp_channel(device.get()),
                                   verbs.destroy_comp_channel);
  if (!channel) return system_error("cannot create an RDMA completion channel", errno);
  FRAMEWIRE_TRY(make_non_blocking(channel->fd));
  return CompletionChannel(verbs, std::move(channel));
}

CompletionChannel::CompletionChannel(const Verbs& verbs, Handle<ibv_comp_channel> channel) noexcept
    : verbs_(&verbs), channel_(std::move(channel)) {}

const ibv_cq* CompletionChannel::next_wake_up() {
  ibv_cq* queue = nullptr;
  void* context = nullptr;
  if (verbs_->get_cq_event(get(), &queue, &context) != 0) return nullptr;
  // Destroying the queue would wait for this.
  verbs_->ack_cq_events(queue, 1);
  return queue;
}

Result<CompletionQueue> CompletionQueue::create(const Device& device,
                                                const CompletionChannel& channel,
                                                std::uint32_t capacity) {
  const Verbs& verbs = device.verbs();
  Handle<ibv_cq> queue(
      verbs.create_cq(device.get(), static_cast<int>(capacity), nullptr, channel.get(), 0),
      verbs.destroy_cq);
  if (!queue) return pinning_error("cannot create an RDMA completion queue", 0, errno);
  return CompletionQueue(std::move(queue));
}

CompletionQueue::CompletionQueue(Handle<ibv_cq> queue) noexcept : queue_(std::move(queue)) {}

Result<std::span<const ibv_wc>> CompletionQueue::poll(std::span<ibv_wc> room) {
  const int count = ibv_poll_cq(get(), static_cast<int>(room.size()), room.data());
  if (count < 0) return Error::fixed(Errc::io, "cannot read an RDMA completion queue");
  return std::span<const ibv_wc>(room.first(static_cast<std::size_t>(count)));
}

Result<void> CompletionQueue::arm() {
  const int status = ibv_req_notify_cq(get(), 0);
  if (status != 0) return system_error("cannot arm an RDMA completion queue", status);
  return {};
}

}  // namespace framewire::detail::verbs
