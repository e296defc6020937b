#include "adapters/verbs/cm_channel.hpp"

#include <utility>

namespace framewire::detail::verbs {
namespace {

Result<ibv_qp_attr> attributes_for(const Cm& cm, rdma_cm_id* id, ibv_qp_state state) {
  ibv_qp_attr attributes{};
  attributes.qp_state = state;
  int mask = 0;
  FRAMEWIRE_TRY(cm_result(cm.init_qp_attr(id, &attributes, &mask), "read a route"));
  return attributes;
}

}  // namespace

Result<void> cm_result(int status, std::string_view action) {
  if (status == 0) return {};
  const int number = errno;
  return system_error(fmt::format("rdma_cm cannot {}", action), number);
}

Result<CmChannel> CmChannel::create(const Cm& cm) {
  Handle<rdma_event_channel, void> channel(cm.create_event_channel(), cm.destroy_event_channel);
  if (!channel) {
    return system_error("cannot open /dev/infiniband/rdma_cm (it takes the rdma_ucm module)",
                        errno);
  }
  FRAMEWIRE_TRY(make_non_blocking(channel->fd));
  return CmChannel(cm, std::move(channel));
}

CmChannel::CmChannel(const Cm& cm, Handle<rdma_event_channel, void> channel) noexcept
    : cm_(&cm), channel_(std::move(channel)) {}

Result<CmId> CmChannel::create_id() {
  rdma_cm_id* id = nullptr;
  FRAMEWIRE_TRY(
      cm_result(cm_->create_id(channel_.get(), &id, nullptr, RDMA_PS_TCP), "create an id"));
  return CmId(id, cm_->destroy_id);
}

std::optional<CmEvent> CmChannel::next_event() {
  rdma_cm_event* taken = nullptr;
  if (cm_->get_event(channel_.get(), &taken) != 0) return std::nullopt;
  CmEvent event{.type = taken->event, .status = taken->status, .id = taken->id};
  if (event.type == RDMA_CM_EVENT_CONNECT_REQUEST) event.caller.emplace(event.id, cm_->destroy_id);
  const Handle<rdma_cm_event> acknowledge(taken, cm_->ack_event);
  if (const auto* data = static_cast<const std::byte*>(taken->param.conn.private_data)) {
    event.private_data.assign(data, data + taken->param.conn.private_data_len);
  }
  return event;
}

Result<Route> CmChannel::route_of(rdma_cm_id* id) const {
  const Result<ibv_qp_attr> initial = attributes_for(*cm_, id, IBV_QPS_INIT);
  if (!initial) return initial.error();
  const Result<ibv_qp_attr> receiving = attributes_for(*cm_, id, IBV_QPS_RTR);
  if (!receiving) return receiving.error();
  const Result<ibv_qp_attr> sending = attributes_for(*cm_, id, IBV_QPS_RTS);
  if (!sending) return sending.error();
  return Route{.path = receiving->ah_attr,
               .partition_index = initial->pkey_index,
               .mtu_bytes = 128U << receiving->path_mtu,
               .peer_number = receiving->dest_qp_num,
               .first_sequence_out = sending->sq_psn,
               .first_sequence_in = receiving->rq_psn};
}

}  // namespace framewire::detail::verbs
