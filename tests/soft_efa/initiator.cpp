// A request's life at the device that it was posted to.
#include "device.hpp"

namespace soft_efa {
namespace {

constexpr std::chrono::milliseconds kRnrPause{1};

const char* count_request(const Header& header, Counters& counters) {
  if (header.op == Op::send) {
    ++counters.sends;
    counters.sent_bytes += header.bytes;
    return "send";
  }
  if (header.op == Op::read) {
    ++counters.reads;
    counters.read_bytes += header.bytes;
    return "read";
  }
  ++counters.writes;
  counters.written_bytes += header.bytes;
  return "write";
}

}  // namespace

void Device::ring_doorbell(std::vector<Request>& batch) {
  const auto now = Clock::now();
  for (Request& request : batch) {
    const Header& header = request.header;
    const char* const kind = count_request(header, counters);
    trace("qp %u: doorbell for a %s of %lu bytes to qp %u", header.from_qpn, kind, header.bytes,
          header.to_qpn);
    const std::chrono::microseconds delay(random() % (settings().jitter.count() + 1));
    waiting_.emplace(now + delay, std::move(request));
  }
  wake();
}

void Device::launch_due(Wire& wire) {
  const auto now = Clock::now();
  while (!faults.delays_requests && !waiting_.empty() && waiting_.begin()->first <= now) {
    launch(wire, std::move(waiting_.extract(waiting_.begin()).mapped()));
  }
}

Status Device::check(const Request& request) const {
  const Header& header = request.header;
  const auto route = routes.find(request.address_handle);
  if (route == routes.end() || route->second.pd != request.owner->qp_base.pd) {
    return Status::bad_address_handle;
  }
  if (header.bytes > (header.op == Op::send ? kMtuBytes : kLongestRdmaBytes)) {
    return Status::too_long;
  }
  for (const ibv_sge& piece : request.pieces) {
    if (!allows(*request.owner, piece, header.op == Op::read ? IBV_ACCESS_LOCAL_WRITE : 0)) {
      return Status::bad_local_key;
    }
  }
  return faults.request_error;
}

/// Memory is read from now on, so a buffer that is reused before its completion shows.
void Device::launch(Wire& wire, Request request) {
  if (const Status status = check(request); status != Status::ok) return finish(request, status);
  Header& header = request.header;
  request.peer = {routes.at(request.address_handle).peer,
                  static_cast<std::uint8_t>(header.to_qpn / kMostQueuePairs)};
  request.deadline = Clock::now() + settings().timeout;
  header.id = ++last_id_;
  header.from = gid;
  if (!request.pieces.empty()) header.local_address = request.pieces.front().addr;
  if (header.op == Op::write) {
    request.lease = Lease(random);
    header.ticket = request.lease.ticket();
  }
  Link* const link = wire.link_to(request.peer);
  if (link != nullptr) link->put(header);
  if (link != nullptr && header.op == Op::send) {
    link->output += request.inline_bytes;
    for (const ibv_sge& piece : request.pieces) {
      link->output.append(reinterpret_cast<const char*>(piece.addr), piece.length);
    }
  }
  if (header.is_datagram) return finish(request, Status::ok);
  if (link == nullptr) return finish(request, Status::no_such_queue_pair);
  flying_.emplace(last_id_, std::move(request));
}

void Device::take_answer(const Header& answer, pid_t target, Lock& held) {
  auto flight = flying_.extract(answer.id);
  if (!flight) return;
  Request& request = flight.mapped();
  heard_from_.insert(request.peer.gid);
  if (answer.status == Status::not_ready) ++counters.not_ready_answers;
  const unsigned limit = request.owner->rnr_retries;
  if (answer.status == Status::not_ready && (limit == kRetryForEver || request.retries < limit)) {
    if (request.retries++ == 0) trace("qp %u: the peer has no receive posted", answer.from_qpn);
    waiting_.emplace(Clock::now() + kRnrPause, std::move(request));
    return;
  }
  if (answer.op != Op::read || answer.status != Status::ok || answer.bytes == 0) {
    return finish(request, answer.status);
  }
  const ibv_sge& piece = request.pieces.front();
  if (!allows(*request.owner, piece, IBV_ACCESS_LOCAL_WRITE)) {
    return finish(request, Status::bad_local_key);
  }
  const Transfer transfer{target, answer.ticket, answer.remote_address, piece.addr, piece.length};
  const bool is_whole = copy_in(transfer, *request.owner, piece.lkey, held);
  finish(request, is_whole ? Status::ok : Status::bad_remote_key);
}

void Device::fail_flying(Status status, const std::function<bool(const Request&)>& is_affected) {
  std::erase_if(flying_, [&](const auto& entry) {
    if (!is_affected(entry.second)) return false;
    finish(entry.second, status);
    return true;
  });
}

void Device::fail_overdue() {
  const auto now = Clock::now();
  while (!flying_.empty() && flying_.begin()->second.deadline <= now) {
    const Request late = std::move(flying_.extract(flying_.begin()).mapped());
    const bool was_heard = heard_from_.contains(late.peer.gid);
    finish(late, was_heard ? Status::peer_fell_silent : Status::peer_never_answered);
  }
}

void Device::finish(const Request& request, Status status) {
  // EFA reports a read as a send.
  const auto opcode = request.header.op == Op::write ? IBV_WC_RDMA_WRITE : IBV_WC_SEND;
  complete({.wc = {.wr_id = request.wr_id, .opcode = opcode}, .owner = request.owner}, status);
}

}  // namespace soft_efa
