// What a device does with the request of a peer.
#include <algorithm>

#include "device.hpp"

namespace soft_efa {
namespace {

/// Where InfiniBand has its routing header. EFA leaves the room unwritten.
std::uint32_t prefix_bytes(const Header& header) { return header.is_datagram ? 40 : 0; }

}  // namespace

Status Device::serve(Header& header, std::string_view payload, pid_t initiator, Lock& held) {
  const auto found = queue_pairs.find(header.to_qpn);
  if (found == queue_pairs.end()) return Status::no_such_queue_pair;
  QueuePair& pair = *found->second;
  // The key is all that tells a queue pair from an earlier one that had its number.
  if (pair.qp_base.state < IBV_QPS_RTR || pair.qkey != header.qkey ||
      header.is_datagram != (pair.qp_base.qp_type == IBV_QPT_UD)) {
    return Status::no_such_queue_pair;
  }
  if (header.op == Op::send) return serve_send(pair, header, payload);

  if (route_to(pair.qp_base.pd, header.from) == kNoAddressHandle) return Status::unknown_to_peer;
  const ibv_sge piece{header.remote_address, static_cast<std::uint32_t>(header.bytes), header.rkey};
  const auto access = header.op == Op::read ? IBV_ACCESS_REMOTE_READ : IBV_ACCESS_REMOTE_WRITE;
  if (!allows(pair, piece, access)) return Status::bad_remote_key;
  if (header.op == Op::write) return serve_write(pair, header, initiator, held);
  if (header.bytes > 0) header.ticket = regions.at(header.rkey)->lease.ticket();
  return Status::ok;
}

Status Device::serve_send(QueuePair& pair, const Header& header, std::string_view payload) {
  if (!has_receive(pair)) return Status::not_ready;
  std::uint32_t to_skip = prefix_bytes(header);
  for (const ibv_sge& piece : pair.receives.front().pieces) {
    if (!allows(pair, piece, IBV_ACCESS_LOCAL_WRITE)) {
      complete_receive(pair, header, Status::bad_local_key);
      return Status::bad_remote_key;
    }
    const std::uint32_t skipped = std::min(to_skip, piece.length);
    to_skip -= skipped;
    char* const room = reinterpret_cast<char*>(piece.addr + skipped);
    payload.remove_prefix(payload.copy(room, piece.length - skipped));
  }
  complete_receive(pair, header, payload.empty() ? faults.receive_error : Status::too_long);
  return payload.empty() ? Status::ok : Status::too_long_for_peer;
}

Status Device::serve_write(QueuePair& pair, const Header& header, pid_t initiator, Lock& held) {
  if (header.immediate) {
    // Both queue pairs must agree. The codes are those of libfabric's commits 12f8d7119 and
    // ed5560a27.
    if (header.is_unsolicited && !pair.is_unsolicited) return Status::feature_mismatch;
    if (!header.is_unsolicited && pair.is_unsolicited) return Status::unexpected_status;
    if (!pair.is_unsolicited && !has_receive(pair)) return Status::not_ready;
  }
  const Transfer transfer{initiator, header.ticket, header.local_address, header.remote_address,
                          header.bytes};
  if (!copy_in(transfer, pair, header.rkey, held)) return Status::bad_local_key;
  if (header.immediate) complete_receive(pair, header, faults.receive_error);
  return Status::ok;
}

bool Device::has_receive(const QueuePair& pair) const {
  return !pair.receives.empty() && !faults.has_no_receives;
}

void Device::complete_receive(QueuePair& pair, const Header& header, Status status) {
  Completion completion{.owner = &pair,
                        .is_unsolicited = header.op == Op::write && pair.is_unsolicited,
                        .from = header.from};
  if (!completion.is_unsolicited) {
    completion.wc.wr_id = pair.receives.front().wr_id;
    pair.receives.pop_front();
  }
  completion.wc.opcode = header.op == Op::send ? IBV_WC_RECV : IBV_WC_RECV_RDMA_WITH_IMM;
  completion.wc.byte_len = prefix_bytes(header) + header.bytes;
  completion.wc.imm_data = header.immediate.value_or(0);
  completion.wc.wc_flags = header.immediate ? IBV_WC_WITH_IMM : 0;
  completion.wc.src_qp = header.from_qpn;
  completion.wc.slid = route_to(pair.qp_base.pd, header.from);
  complete(completion, status);
}

}  // namespace soft_efa
