// The device's thread, and what its two roles share.
#include "device.hpp"

#include <sys/eventfd.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>
#include <thread>
#include <utility>

namespace soft_efa {
namespace {

/// As libefa maps them.
ibv_wc_status verbs_status(Status status) {
  switch (status) {
    case Status::ok: return IBV_WC_SUCCESS;
    case Status::flushed: return IBV_WC_WR_FLUSH_ERR;
    case Status::internal_error:
    case Status::unsupported_operation:
    case Status::bad_address_handle: return IBV_WC_LOC_QP_OP_ERR;
    case Status::bad_local_key: return IBV_WC_LOC_PROT_ERR;
    case Status::too_long: return IBV_WC_LOC_LEN_ERR;
    case Status::bad_remote_key: return IBV_WC_REM_ACCESS_ERR;
    case Status::aborted_by_peer: return IBV_WC_REM_ABORT_ERR;
    case Status::no_such_queue_pair: return IBV_WC_REM_INV_RD_REQ_ERR;
    case Status::not_ready: return IBV_WC_RNR_RETRY_EXC_ERR;
    case Status::unexpected_status: return IBV_WC_BAD_RESP_ERR;
    case Status::unknown_to_peer: return IBV_WC_REM_OP_ERR;
    case Status::peer_fell_silent:
    case Status::peer_never_answered: return IBV_WC_RESP_TIMEOUT_ERR;
    case Status::too_long_for_peer:
    case Status::feature_mismatch: return IBV_WC_REM_INV_REQ_ERR;
  }
  return IBV_WC_GENERAL_ERR;
}

}  // namespace

Device& device() {
  static auto* const only = new Device;  // Never destroyed: its thread outlives main().
  return *only;
}

Device::Device() : gid{0xfe, 0x80}, random(settings().seed) {
  if (!settings().host.empty()) {
    const std::size_t hash = std::hash<std::string>()(settings().host);
    std::memcpy(&gid[8], &hash, sizeof hash);
  } else if (getentropy(&gid[8], 8) != 0) {
    die("cannot choose a GID");
  }
  faults.limits_locked_memory = settings().limits_locked_memory;
  identity.node_type = IBV_NODE_UNSPECIFIED;
  identity.transport_type = IBV_TRANSPORT_UNSPECIFIED;
  std::strcpy(identity.name, "efa_0");
  std::snprintf(identity.ibdev_path, sizeof identity.ibdev_path, "%s/class/infiniband/efa_0",
                settings().sysfs_path.c_str());
}

void Device::start() {
  if (doorbell_ >= 0) return;
  doorbell_ = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
  allow_dma();
  Wire wire(gid);
  first_qpn = wire.block() * kMostQueuePairs;
  sigset_t all, before;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  std::thread(&Device::run, this, std::move(wire)).detach();
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

void Device::wake() {
  if (std::exchange(is_asleep_, false)) eventfd_write(doorbell_, 1);
}

void Device::run(Wire wire) {
  pthread_setname_np(pthread_self(), "soft-efa");
  const Wire::OnMessage take_message = std::bind_front(&Device::on_message, this);
  // The kernel destroys the queue pairs of a process that ends, and its device says so.
  const Wire::OnLoss take_loss = [&](const Place& peer) {
    const Lock held = lock();
    fail_flying(Status::no_such_queue_pair, [&](const Request& each) { return each.peer == peer; });
  };
  for (;;) {
    Lock held = lock();
    publish_completions();
    const Clock::duration pause = time_to_next_work();
    is_asleep_ = true;
    held.unlock();

    wire.wait(doorbell_, pause);
    wire.receive(take_message, take_loss);

    held.lock();
    is_asleep_ = false;
    launch_due(wire);
    fail_overdue();
    held.unlock();
    wire.flush();
  }
}

void Device::on_message(Link& link, Header header, std::string_view payload) {
  Lock held = lock();
  if (header.is_answer) {
    take_answer(header, link.process, held);
  } else {
    header.status = serve(header, payload, link.process, held);
    header.is_answer = true;
    link.put(header);
  }
  if (header.bytes <= kMtuBytes) return;
  // The next message may be as long a copy as this was.
  held.unlock();
  link.flush();
  held.lock();
  publish_completions();
}

Clock::duration Device::time_to_next_work() const {
  const auto now = Clock::now();
  auto next = now + std::chrono::hours(1);
  if (!waiting_.empty() && !faults.delays_requests) next = waiting_.begin()->first;
  if (!flying_.empty()) next = std::min(next, flying_.begin()->second.deadline);
  return std::max(next, now) - now;
}

void Device::forget(const QueuePair& pair, Lock& held) {
  queue_pairs.erase(pair.qp_base.qp_num);
  const auto is_its = [&](const auto& entry) { return entry.second.owner == &pair; };
  const std::size_t unfinished = std::erase_if(waiting_, is_its) + std::erase_if(flying_, is_its);
  trace("qp %u: destroyed with %zu requests unfinished and %zu never rung", pair.qp_base.qp_num,
        unfinished, pair.batch.size());
  copy_ended_.wait(held, [&] { return copying_for_ != &pair; });
  std::erase_if(unpublished_, [&](const Completion& each) { return each.owner == &pair; });
  for (ibv_cq* queue : {pair.qp_base.send_cq, pair.qp_base.recv_cq}) {
    for (Completion& entry : queue_of(queue).entries) {
      if (entry.owner == &pair) entry.owner = nullptr;
    }
  }
}

void Device::forget(const Region& region, Lock& held) {
  regions.erase(region.lkey);
  fail_flying(Status::bad_local_key, [&](const Request& each) {
    return each.header.op == Op::write && each.header.bytes > 0 &&
           each.pieces.front().lkey == region.lkey;
  });
  if (!unpublished_.empty()) wake();
  copy_ended_.wait(held, [&] { return copying_into_key_ != region.lkey; });
}

std::uint32_t Device::route_to(const ibv_pd* pd, const Gid& peer) const {
  for (const auto& [number, route] : routes) {
    if (route.pd == pd && route.peer == peer) return number;
  }
  return kNoAddressHandle;
}

void Device::complete(Completion completion, Status status) {
  completion.wc.status = verbs_status(status);
  completion.wc.vendor_err = static_cast<std::uint32_t>(status);
  completion.wc.qp_num = completion.owner->qp_base.qp_num;
  unpublished_.push_back(completion);
}

void Device::publish_completions() {
  if (faults.withholds_completions) return;
  for (const Completion& completion : unpublished_) {
    const ibv_qp& pair = completion.owner->qp_base;
    ibv_cq* const cq = completion.is_receive() ? pair.recv_cq : pair.send_cq;
    CompletionQueue& queue = queue_of(cq);
    trace("qp %u: %s completion, %u bytes, status %u%s", pair.qp_num,
          completion.is_receive() ? "receive" : "send", completion.wc.byte_len,
          completion.wc.vendor_err, queue.is_armed ? ", event" : "");
    if (std::ssize(queue.entries) >= queue.cqe) die("a completion queue has overflowed");
    queue.entries.push_back(completion);
    queue.has_entries = true;
    if (std::exchange(queue.is_armed, false) && queue.channel != nullptr) {
      ++counters.completion_events;
      static_cast<Channel*>(queue.channel)->events.push_back(cq);
      eventfd_write(queue.channel->fd, 1);
    }
  }
  unpublished_.clear();
}

bool Device::allows(const QueuePair& pair, const ibv_sge& piece, unsigned access) const {
  if (piece.length == 0) return true;
  const auto found = regions.find(piece.lkey);
  if (found == regions.end()) return false;
  const Region& region = *found->second;
  const std::uint64_t offset = piece.addr - reinterpret_cast<std::uint64_t>(region.addr);
  return region.pd == pair.qp_base.pd && (region.access & access) == access &&
         offset <= region.length && piece.length <= region.length - offset;
}

bool Device::copy_in(const Transfer& transfer, const QueuePair& pair, std::uint32_t key,
                     Lock& held) {
  if (transfer.bytes == 0) return true;
  const std::uint64_t seed = random();
  copying_for_ = &pair;
  copying_into_key_ = key;
  held.unlock();
  const bool is_whole = pull(transfer, seed);
  held.lock();
  copying_for_ = nullptr;
  copying_into_key_ = 0;
  copy_ended_.notify_all();
  return is_whole;
}

}  // namespace soft_efa
