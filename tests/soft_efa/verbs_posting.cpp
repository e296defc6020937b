// Posting. The first error spoils a batch, and is what ibv_wr_complete returns.
#include <span>

#include "verbs.hpp"

namespace soft_efa {
namespace {

void start_batch(ibv_qp_ex* qp) {
  QueuePair& pair = pair_of(qp);
  if (pair.is_building) die("ibv_wr_start inside an open batch, where libefa would deadlock");
  pair.is_building = true;
  pair.batch_error = 0;
}

void spoil_if(bool is_wrong, QueuePair& pair, int error) {
  if (is_wrong && pair.batch_error == 0) pair.batch_error = error;
}

void add(ibv_qp_ex* qp, Header header) {
  QueuePair& pair = pair_of(qp);
  header.from_qpn = qp->qp_base.qp_num;
  header.is_datagram = qp->qp_base.qp_type == IBV_QPT_UD;
  header.is_unsolicited = pair.is_unsolicited;
  spoil_if(qp->qp_base.state != IBV_QPS_RTS, pair, EINVAL);
  spoil_if(pair.send_slots_taken + pair.batch.size() >= pair.limits.max_send_wr, pair, ENOMEM);
  pair.batch.push_back({.owner = &pair, .wr_id = qp->wr_id, .header = header});
  trace("qp %u: request %zu of a batch is built", header.from_qpn, pair.batch.size());
}

void set_pieces(ibv_qp_ex* qp, std::size_t count, const ibv_sge* pieces) {
  QueuePair& pair = pair_of(qp);
  Request& request = pair.batch.back();
  spoil_if(count > (request.header.op == Op::send ? pair.limits.max_send_sge : 1), pair, EINVAL);
  request.pieces.assign(pieces, pieces + count);
  for (const ibv_sge& piece : request.pieces) request.header.bytes += piece.length;
}

void set_inline(ibv_qp_ex* qp, std::size_t count, const ibv_data_buf* pieces) {
  QueuePair& pair = pair_of(qp);
  Request& request = pair.batch.back();
  for (const ibv_data_buf& piece : std::span(pieces, count)) {
    request.inline_bytes.append(static_cast<const char*>(piece.addr), piece.length);
  }
  request.header.bytes = request.inline_bytes.size();
  spoil_if(request.header.op != Op::send, pair, EINVAL);
  spoil_if(request.header.bytes > pair.limits.max_inline_data, pair, EINVAL);
}

void set_destination(ibv_qp_ex* qp, ibv_ah* handle, std::uint32_t qpn, std::uint32_t qkey) {
  Request& request = pair_of(qp).batch.back();
  request.address_handle = handle->handle;
  request.header.to_qpn = qpn;
  request.header.qkey = qkey;
}

void drop_batch(ibv_qp_ex* qp) {
  pair_of(qp).batch.clear();
  pair_of(qp).is_building = false;
}

int end_batch(ibv_qp_ex* qp) {
  QueuePair& pair = pair_of(qp);
  if (pair.batch_error == 0) {
    const auto held = device().lock();
    pair.send_slots_taken += pair.batch.size();
    device().ring_doorbell(pair.batch);
  }
  drop_batch(qp);
  return pair.batch_error;
}

}  // namespace

void set_posting_verbs(ibv_qp_ex& pair) {
  pair.wr_start = start_batch;
  pair.wr_complete = end_batch;
  pair.wr_abort = drop_batch;
  pair.wr_send = [](ibv_qp_ex* qp) { add(qp, {}); };
  pair.wr_send_imm = [](ibv_qp_ex* qp, __be32 value) { add(qp, {.immediate = value}); };
  pair.wr_rdma_read = [](ibv_qp_ex* qp, std::uint32_t key, std::uint64_t address) {
    add(qp, {.op = Op::read, .rkey = key, .remote_address = address});
  };
  pair.wr_rdma_write = [](ibv_qp_ex* qp, std::uint32_t key, std::uint64_t address) {
    add(qp, {.op = Op::write, .rkey = key, .remote_address = address});
  };
  pair.wr_rdma_write_imm = [](ibv_qp_ex* qp, std::uint32_t key, std::uint64_t to, __be32 value) {
    add(qp, {.op = Op::write, .rkey = key, .immediate = value, .remote_address = to});
  };
  pair.wr_set_sge_list = set_pieces;
  pair.wr_set_sge = [](ibv_qp_ex* qp, std::uint32_t key, std::uint64_t at, std::uint32_t length) {
    const ibv_sge piece{at, length, key};
    set_pieces(qp, 1, &piece);
  };
  pair.wr_set_inline_data_list = set_inline;
  pair.wr_set_inline_data = [](ibv_qp_ex* qp, void* bytes, std::size_t length) {
    const ibv_data_buf piece{bytes, length};
    set_inline(qp, 1, &piece);
  };
  pair.wr_set_ud_addr = set_destination;
}

/// The older interface, with which libfabric only sends.
int post_send(ibv_qp* plain, ibv_send_wr* wr, ibv_send_wr** bad) {
  for (ibv_qp_ex* const qp = &pair_of(plain); (*bad = wr) != nullptr; wr = wr->next) {
    if (wr->opcode != IBV_WR_SEND && wr->opcode != IBV_WR_SEND_WITH_IMM) return EINVAL;
    start_batch(qp);
    qp->wr_id = wr->wr_id;
    add(qp, wr->opcode == IBV_WR_SEND ? Header{} : Header{.immediate = wr->imm_data});
    if ((wr->send_flags & IBV_SEND_INLINE) == 0) {
      set_pieces(qp, wr->num_sge, wr->sg_list);
    } else {
      for (const ibv_sge& piece : std::span(wr->sg_list, wr->num_sge)) {
        ibv_wr_set_inline_data(qp, reinterpret_cast<void*>(piece.addr), piece.length);
      }
    }
    set_destination(qp, wr->wr.ud.ah, wr->wr.ud.remote_qpn, wr->wr.ud.remote_qkey);
    if (const int error = end_batch(qp)) return error;
  }
  return 0;
}

int post_receive(ibv_qp* qp, ibv_recv_wr* wr, ibv_recv_wr** bad) {
  QueuePair& pair = pair_of(qp);
  for (const auto held = device().lock(); (*bad = wr) != nullptr; wr = wr->next) {
    if (qp->state == IBV_QPS_RESET || wr->num_sge > int(pair.limits.max_recv_sge)) return EINVAL;
    if (pair.receive_slots_taken == pair.limits.max_recv_wr) return ENOMEM;
    ++pair.receive_slots_taken;
    pair.receives.push_back({wr->wr_id, {wr->sg_list, wr->sg_list + wr->num_sge}});
  }
  return 0;
}

}  // namespace soft_efa
