// Making, changing and destroying queue pairs.
#include <infiniband/efadv.h>

#include <bit>
#include <cstring>

#include "verbs.hpp"

namespace soft_efa {
namespace {

// What older headers lack.
constexpr std::size_t kQueuePairFlagsOffset = 12;  // In efadv_qp_init_attr.
constexpr std::uint8_t kUnsolicitedFlag = 1;

}  // namespace

ibv_qp* create_pair(ibv_context* context, ibv_qp_init_attr_ex* wanted) {
  std::uint64_t offered = IBV_QP_EX_WITH_SEND | IBV_QP_EX_WITH_SEND_WITH_IMM;
  if (can(Generation::read)) offered |= IBV_QP_EX_WITH_RDMA_READ;
  if (can(Generation::write)) {
    offered |= IBV_QP_EX_WITH_RDMA_WRITE | IBV_QP_EX_WITH_RDMA_WRITE_WITH_IMM;
  }
  if (wanted->qp_type != IBV_QPT_UD && wanted->qp_type != IBV_QPT_DRIVER) return refuse(EOPNOTSUPP);
  if ((wanted->send_ops_flags & ~offered) != 0) return refuse(EOPNOTSUPP);
  ibv_qp_cap& limits = wanted->cap;
  if (limits.max_send_wr > kSendDepth || limits.max_recv_wr > kReceiveDepth ||
      limits.max_send_sge > kSendPieces || limits.max_recv_sge > kReceivePieces ||
      limits.max_inline_data > kInlineBytes) {
    return refuse(EINVAL);
  }
  limits.max_send_wr = std::bit_ceil(limits.max_send_wr);
  limits.max_recv_wr = std::bit_ceil(limits.max_recv_wr);

  device().gate(Call::create_queue_pair).pass();
  const auto held = device().lock();
  device().start();
  if (device().queue_pairs.size() == kMostQueuePairs) return refuse(ENOMEM);
  const std::uint32_t number = lowest_free(device().queue_pairs, device().first_qpn);
  auto* pair = device().queue_pairs[number] = new QueuePair();
  pair->limits = limits;
  pair->qp_base = {.context = context,
                   .qp_context = wanted->qp_context,
                   .pd = wanted->pd,
                   .send_cq = wanted->send_cq,
                   .recv_cq = wanted->recv_cq,
                   .qp_num = number,
                   .qp_type = wanted->qp_type};
  set_posting_verbs(*pair);
  return &pair->qp_base;
}

}  // namespace soft_efa

using namespace soft_efa;

extern "C" {

ibv_qp* ibv_create_qp(ibv_pd* pd, ibv_qp_init_attr* qp_init_attr) {
  ibv_qp_init_attr_ex wanted{.pd = pd};
  std::memcpy(&wanted, qp_init_attr, offsetof(ibv_qp_init_attr_ex, comp_mask));
  return create_pair(pd->context, &wanted);
}

ibv_qp* efadv_create_qp_ex(ibv_context* ibvctx, ibv_qp_init_attr_ex* attr_ex,
                           efadv_qp_init_attr* efa_attr, std::uint32_t) {
  const std::uint8_t flags = reinterpret_cast<std::uint8_t*>(efa_attr)[kQueuePairFlagsOffset];
  if ((flags & ~(can(Generation::unsolicited) ? kUnsolicitedFlag : 0)) != 0) {
    return refuse(EOPNOTSUPP);
  }
  ibv_qp* const qp = create_pair(ibvctx, attr_ex);
  const auto held = device().lock();
  if (qp != nullptr) pair_of(qp).is_unsolicited = flags != 0;
  return qp;
}

ibv_qp_ex* ibv_qp_to_qp_ex(ibv_qp* qp) { return &pair_of(qp); }

int ibv_modify_qp(ibv_qp* qp, ibv_qp_attr* attr, int attr_mask) {
  const auto held = device().lock();
  if ((attr_mask & IBV_QP_STATE) != 0) qp->state = attr->qp_state;
  if ((attr_mask & IBV_QP_QKEY) != 0) pair_of(qp).qkey = attr->qkey;
  if ((attr_mask & IBV_QP_RNR_RETRY) != 0) pair_of(qp).rnr_retries = attr->rnr_retry;
  return 0;
}

int ibv_destroy_qp(ibv_qp* qp) {
  device().gate(Call::destroy_queue_pair).pass();
  auto held = device().lock();
  device().forget(pair_of(qp), held);
  delete &pair_of(qp);
  return 0;
}

}  // extern "C"
