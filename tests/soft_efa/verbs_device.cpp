// Finding and opening the device, and what it says of itself.
#include <infiniband/efadv.h>

#include <algorithm>
#include <cstring>

#include "verbs.hpp"

#undef ibv_query_port

namespace soft_efa {
namespace {

// What older headers lack.
constexpr std::uint32_t kCanWrite = 1 << 3, kCanWriteUnsolicited = 1 << 4;

}  // namespace
}  // namespace soft_efa

using namespace soft_efa;

extern "C" {

ibv_device** ibv_get_device_list(int* num_devices) {
  if (num_devices != nullptr) *num_devices = 1;
  return new ibv_device*[2]{&device().identity, nullptr};
}
void ibv_free_device_list(ibv_device** list) { delete[] list; }
ibv_fork_status ibv_is_fork_initialized() { return IBV_FORK_UNNEEDED; }

ibv_context* ibv_open_device(ibv_device* device) {
  auto* whole = new verbs_context{};
  whole->sz = sizeof *whole;
  whole->create_cq_ex = create_queue;
  whole->create_qp_ex = create_pair;
  whole->context = {.device = device,
                    .ops = {.poll_cq = poll_plain,
                            .req_notify_cq = arm,
                            .post_send = post_send,
                            .post_recv = post_receive},
                    .cmd_fd = -1,
                    .async_fd = -1,
                    .num_comp_vectors = settings().has_interrupts ? 2 : 1,
                    .abi_compat = __VERBS_ABI_IS_EXTENDED};
  return &whole->context;
}

int ibv_close_device(ibv_context* context) {
  delete verbs_get_ctx(context);
  return 0;
}

int ibv_query_device(ibv_context*, ibv_device_attr* device_attr) {
  *device_attr = {.fw_ver = "0.0.0.0",
                  .max_mr_size = std::uint64_t{1} << 36,
                  .vendor_id = 0x1d0f,
                  .vendor_part_id = 0xefa0 + static_cast<std::uint32_t>(settings().generation),
                  .max_qp = kMostQueuePairs,
                  .max_qp_wr = kSendDepth,
                  .max_sge = kSendPieces,
                  .max_sge_rd = 1,
                  .max_cq = 2 * kMostQueuePairs,
                  .max_cqe = 1 << 20,
                  .max_mr = 1 << 18,
                  .max_pd = kMostQueuePairs,
                  .phys_port_cnt = 1};
  return 0;
}

int efadv_query_device(ibv_context*, efadv_device_attr* attr, std::uint32_t inlen) {
  std::memset(attr, 0, inlen);
  attr->max_sq_wr = kSendDepth;
  attr->max_rq_wr = kReceiveDepth;
  attr->max_sq_sge = kSendPieces;
  attr->max_rq_sge = kReceivePieces;
  attr->inline_buf_size = kInlineBytes;
  attr->max_rdma_size = can(Generation::read) ? kLongestRdmaBytes : 0;
  attr->device_caps = EFADV_DEVICE_ATTR_CAPS_RNR_RETRY | EFADV_DEVICE_ATTR_CAPS_CQ_WITH_SGID;
  if (can(Generation::read)) attr->device_caps |= EFADV_DEVICE_ATTR_CAPS_RDMA_READ;
  if (can(Generation::write)) attr->device_caps |= kCanWrite;
  if (can(Generation::unsolicited)) attr->device_caps |= kCanWriteUnsolicited;
  return 0;
}

int ibv_query_port(ibv_context*, std::uint8_t, _compat_ibv_port_attr* port_attr) {
  auto* facts = reinterpret_cast<ibv_port_attr*>(port_attr);  // The caller has zeroed it.
  facts->state = settings().has_link ? IBV_PORT_ACTIVE : IBV_PORT_DOWN;
  facts->max_mtu = facts->active_mtu = IBV_MTU_4096;
  facts->max_msg_sz = kMtuBytes;
  facts->active_width = 2;   // Four lanes
  facts->active_speed = 32;  // of 25 Gb/s.
  return 0;
}

int ibv_query_gid(ibv_context*, std::uint8_t, int, ibv_gid* gid) {
  std::ranges::copy(device().gid, gid->raw);
  return 0;
}

// What the device lacks. Without the first two, libfabric leaves "data path direct" off.

int efadv_query_cq(ibv_cq*, struct efadv_cq_attr*, std::uint32_t) { return EOPNOTSUPP; }
int efadv_query_qp_wqs(ibv_qp*, struct efadv_wq_attr*, efadv_wq_attr*, std::uint32_t) {
  return EOPNOTSUPP;
}
int efadv_query_mr(ibv_mr*, struct efadv_mr_attr*, std::uint32_t) { return EOPNOTSUPP; }
int ibv_query_qp_data_in_order(ibv_qp*, ibv_wr_opcode, std::uint32_t) { return 0; }
ibv_mr* ibv_reg_dmabuf_mr(ibv_pd*, std::uint64_t, std::size_t, std::uint64_t, int, int) {
  return refuse(EOPNOTSUPP);
}

}  // extern "C"
