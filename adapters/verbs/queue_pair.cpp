#include "adapters/verbs/queue_pair.hpp"

#include <array>
#include <bit>
#include <utility>

#include "base/locked_memory.hpp"

namespace framewire::detail::verbs {
namespace {

/// No query tells a device's inline limit; creation just fails above it.
constexpr std::array<std::uint32_t, 3> kInlineSizes{256, 64, 0};

// A sender that finds no receive tries again every 0.64 ms, for ever: whether a peer is alive is
// for heartbeats to say.
constexpr std::uint8_t kNotReadyTimer = 12;
constexpr std::uint8_t kNotReadyRetries = 7;

ibv_mtu encode_mtu(std::uint32_t bytes) {
  return static_cast<ibv_mtu>(std::countr_zero(bytes / 128));
}

}  // namespace

Result<QueuePair> QueuePair::create(const ProtectionDomain& domain,
                                    const CompletionQueue& completions,
                                    const QueuePairShape& shape) {
  const Verbs& verbs = domain.verbs();
  for (const std::uint32_t inline_bytes : kInlineSizes) {
    ibv_qp_init_attr attributes{};
    attributes.qp_type = IBV_QPT_RC;
    attributes.send_cq = completions.get();
    attributes.recv_cq = completions.get();
    attributes.cap = {shape.sends, shape.receives, shape.send_entries, shape.receive_entries,
                      inline_bytes};
    if (Handle<ibv_qp> pair{verbs.create_qp(domain.get(), &attributes), verbs.destroy_qp}) {
      return QueuePair(verbs, std::move(pair), shape.remote_access, attributes.cap.max_inline_data);
    }
  }
  return pinning_error("cannot create an RDMA queue pair", 0, errno);
}

QueuePair::QueuePair(const Verbs& verbs, Handle<ibv_qp> pair, unsigned remote_access,
                     std::uint32_t max_inline_bytes) noexcept
    : verbs_(&verbs),
      pair_(std::move(pair)),
      remote_access_(remote_access),
      max_inline_bytes_(max_inline_bytes) {}

Result<void> QueuePair::connect(const Route& route, const RetryPolicy& retry) {
  ibv_qp_attr attributes{};
  attributes.pkey_index = route.partition_index;
  attributes.port_num = route.path.port_num;
  attributes.qp_access_flags = remote_access_;
  FRAMEWIRE_TRY(
      move_to(IBV_QPS_INIT, attributes, IBV_QP_PKEY_INDEX | IBV_QP_PORT | IBV_QP_ACCESS_FLAGS));

  attributes.ah_attr = route.path;
  attributes.path_mtu = encode_mtu(route.mtu_bytes);
  attributes.dest_qp_num = route.peer_number;
  attributes.rq_psn = route.first_sequence_in;
  attributes.max_dest_rd_atomic = 1;
  attributes.min_rnr_timer = kNotReadyTimer;
  FRAMEWIRE_TRY(move_to(IBV_QPS_RTR, attributes,
                        IBV_QP_AV | IBV_QP_PATH_MTU | IBV_QP_DEST_QPN | IBV_QP_RQ_PSN |
                            IBV_QP_MAX_DEST_RD_ATOMIC | IBV_QP_MIN_RNR_TIMER));

  attributes.sq_psn = route.first_sequence_out;
  attributes.max_rd_atomic = 1;
  attributes.retry_cnt = retry.retries;
  attributes.rnr_retry = kNotReadyRetries;
  attributes.timeout = retry.ack_timeout;
  return move_to(IBV_QPS_RTS, attributes,
                 IBV_QP_SQ_PSN | IBV_QP_MAX_QP_RD_ATOMIC | IBV_QP_RETRY_CNT | IBV_QP_RNR_RETRY |
                     IBV_QP_TIMEOUT);
}

Result<void> QueuePair::post(Chain& chain) {
  ibv_send_wr* refused = nullptr;
  const int status = ibv_post_send(pair_.get(), chain.first(), &refused);
  if (status != 0) return system_error("cannot post an RDMA work request", status);
  return {};
}

Result<void> QueuePair::post_receive(std::uint64_t id, std::span<ibv_sge> entries) {
  ibv_recv_wr request{id, nullptr, entries.data(), static_cast<int>(entries.size())};
  ibv_recv_wr* refused = nullptr;
  const int status = ibv_post_recv(pair_.get(), &request, &refused);
  if (status != 0) return system_error("cannot post an RDMA receive", status);
  return {};
}

Result<void> QueuePair::flush() { return move_to(IBV_QPS_ERR, {}, 0); }

Result<void> QueuePair::move_to(ibv_qp_state state, ibv_qp_attr attributes, int mask) {
  attributes.qp_state = state;
  const int status = verbs_->modify_qp(pair_.get(), &attributes, mask | IBV_QP_STATE);
  if (status == 0) return {};
  // This is the step in which the kernel looks for the peer's link address.
  if (state == IBV_QPS_RTR) return system_error("cannot set up the route", status);
  return system_error("cannot change the state of an RDMA queue pair", status);
}

}  // namespace framewire::detail::verbs
