// Completion queues and their events.
#include <infiniband/efadv.h>
#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <bit>
#include <thread>

#include "verbs.hpp"

namespace soft_efa {
namespace {

int take_completion(ibv_cq_ex* cq) {
  thread_local unsigned empty_polls = 0;
  CompletionQueue& queue = queue_of(cq);
  if (!queue.has_entries) {
    // The device is a thread, which a loop that does nothing but poll must not starve.
    if (++empty_polls % 64 == 0) std::this_thread::yield();
    return ENOENT;
  }
  empty_polls = 0;
  const auto held = device().lock();
  const Completion& taken = queue.current = queue.entries.front();
  queue.entries.pop_front();
  queue.has_entries = !queue.entries.empty();
  if (taken.owner == nullptr) return EINVAL;
  if (!taken.is_receive()) {
    --taken.owner->send_slots_taken;
  } else if (!taken.is_unsolicited) {
    --taken.owner->receive_slots_taken;
  }
  cq->wr_id = taken.wc.wr_id;
  cq->status = taken.wc.status;
  return 0;
}

}  // namespace

int poll_plain(ibv_cq* cq, int room, ibv_wc* entries) {
  for (int count = 0; count < room; ++count) {
    const int error = take_completion(&queue_of(cq));
    if (error != 0) return error == ENOENT || count > 0 ? count : -error;
    entries[count] = queue_of(cq).current.wc;
  }
  return room;
}

int arm(ibv_cq* cq, int solicited_only) {
  if (solicited_only != 0) return EOPNOTSUPP;
  const auto held = device().lock();
  queue_of(cq).is_armed = true;
  return 0;
}

ibv_cq_ex* create_queue(ibv_context* context, ibv_cq_init_attr_ex* wanted) {
  auto* queue = new CompletionQueue();
  queue->context = context;
  queue->channel = wanted->channel;
  queue->cq_context = wanted->cq_context;
  queue->cqe = static_cast<int>(std::bit_ceil(wanted->cqe));
  queue->start_poll = [](ibv_cq_ex* cq, ibv_poll_cq_attr*) { return take_completion(cq); };
  queue->next_poll = take_completion;
  queue->end_poll = [](ibv_cq_ex*) {};
  queue->read_opcode = [](ibv_cq_ex* cq) { return queue_of(cq).current.wc.opcode; };
  queue->read_vendor_err = [](ibv_cq_ex* cq) { return queue_of(cq).current.wc.vendor_err; };
  queue->read_byte_len = [](ibv_cq_ex* cq) { return queue_of(cq).current.wc.byte_len; };
  queue->read_imm_data = [](ibv_cq_ex* cq) { return queue_of(cq).current.wc.imm_data; };
  queue->read_qp_num = [](ibv_cq_ex* cq) { return queue_of(cq).current.wc.qp_num; };
  queue->read_src_qp = [](ibv_cq_ex* cq) { return queue_of(cq).current.wc.src_qp; };
  queue->read_wc_flags = [](ibv_cq_ex* cq) { return queue_of(cq).current.wc.wc_flags; };
  queue->read_slid = [](ibv_cq_ex* cq) -> std::uint32_t { return queue_of(cq).current.wc.slid; };
  queue->extension.queue = queue;
  queue->extension.is_unsolicited = [](auto* self) { return self->queue->current.is_unsolicited; };
  queue->extension.read_sgid = [](auto* self, ibv_gid* gid) {
    if (self->queue->current.wc.slid != kNoAddressHandle) return -ENOENT;
    std::ranges::copy(self->queue->current.from, gid->raw);
    return 0;
  };
  return queue;
}

}  // namespace soft_efa

using namespace soft_efa;

extern "C" {

ibv_cq* ibv_create_cq(ibv_context* context, int cqe, void* cq_context, ibv_comp_channel* channel,
                      int) {
  ibv_cq_init_attr_ex wanted{.cqe = unsigned(cqe), .cq_context = cq_context, .channel = channel};
  return ibv_cq_ex_to_cq(create_queue(context, &wanted));
}

ibv_cq_ex* efadv_create_cq(ibv_context* ibvctx, ibv_cq_init_attr_ex* attr_ex, efadv_cq_init_attr*,
                           std::uint32_t) {
  return create_queue(ibvctx, attr_ex);
}

efadv_cq* efadv_cq_from_ibv_cq_ex(ibv_cq_ex* ibvcqx) {
  return reinterpret_cast<efadv_cq*>(&queue_of(ibvcqx).extension);
}

int ibv_destroy_cq(ibv_cq* cq) {
  const auto held = device().lock();
  for (const auto& [number, pair] : device().queue_pairs) {
    if (pair->qp_base.send_cq == cq || pair->qp_base.recv_cq == cq) return EBUSY;
  }
  if (queue_of(cq).unacknowledged_events > 0) {
    die("ibv_destroy_cq would wait for ibv_ack_cq_events");
  }
  if (cq->channel != nullptr) std::erase(static_cast<Channel*>(cq->channel)->events, cq);
  delete &queue_of(cq);
  return 0;
}

ibv_comp_channel* ibv_create_comp_channel(ibv_context* context) {
  return new Channel{{.context = context, .fd = eventfd(0, EFD_CLOEXEC | EFD_SEMAPHORE)}};
}

int ibv_destroy_comp_channel(ibv_comp_channel* channel) {
  close(channel->fd);
  delete static_cast<Channel*>(channel);
  return 0;
}

int ibv_get_cq_event(ibv_comp_channel* channel, ibv_cq** cq, void** cq_context) {
  for (eventfd_t one = 0; eventfd_read(channel->fd, &one) == 0;) {
    const auto held = device().lock();
    auto& events = static_cast<Channel*>(channel)->events;
    if (events.empty()) continue;  // Its queue has been destroyed.
    *cq = events.front();
    *cq_context = (*cq)->cq_context;
    events.pop_front();
    ++queue_of(*cq).unacknowledged_events;
    return 0;
  }
  return -1;
}

void ibv_ack_cq_events(ibv_cq* cq, unsigned nevents) {
  const auto held = device().lock();
  queue_of(cq).unacknowledged_events -= static_cast<int>(nevents);
}

}  // extern "C"
