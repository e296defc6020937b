#include "adapters/verbs/cm_connector.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "adapters/verbs/faults.hpp"

namespace framewire::detail::verbs {
namespace {

constexpr int kResolveTimeoutMs = 2000;
constexpr int kBacklog = 8;

/// librdmacm takes addresses that it only reads as if it could change them.
sockaddr* unqualified(const SocketAddress& address) { return const_cast<sockaddr*>(address.get()); }

}  // namespace

Result<std::unique_ptr<CmConnector>> CmConnector::create(const Cm& cm, const PathContext& context,
                                                         const LocalPort& local,
                                                         const PathAddress& own,
                                                         RouteSink on_route) {
  if (!local.address) {
    return fail(Errc::unavailable,
                "rdma_cm needs an IP address on {}; set up IPoIB, or leave cm=1 out at both ends",
                local.port.name());
  }
  Result<CmChannel> channel = CmChannel::create(cm);
  if (!channel) return channel.error();
  return std::make_unique<CmConnector>(cm, *std::move(channel), context, local, own,
                                       std::move(on_route));
}

CmConnector::CmConnector(const Cm& cm, CmChannel channel, const PathContext& context,
                         const LocalPort& local, const PathAddress& own, RouteSink on_route)
    : cm_(cm),
      logger_(context.logger),
      local_(local),
      own_(own),
      on_route_(std::move(on_route)),
      channel_(std::move(channel)),
      events_(channel_.descriptor()) {}

Result<std::uint16_t> CmConnector::listen() {
  Result<CmId> id = channel_.create_id();
  if (!id) return id.error();
  const SocketAddress address = local_address();
  const std::string action = fmt::format("listen on {}", address.host());
  FRAMEWIRE_TRY(cm_result(cm_.bind_addr(id->get(), unqualified(address)), action));
  FRAMEWIRE_TRY(cm_result(cm_.listen(id->get(), kBacklog), action));
  listener_ = *std::move(id);
  return ntohs(cm_.get_src_port(listener_->get()));
}

void CmConnector::expect(const PathAddress& peer) { peer_ = peer; }

Result<void> CmConnector::call(const PathAddress& peer, std::optional<std::uint8_t> traffic_class) {
  peer_ = peer;
  listener_.reset();
  // Naming the source keeps the connection on our port, whatever the routing table prefers.
  const SocketAddress from = local_address();
  const SocketAddress to = peer.cm_ip.to_address(peer.cm_port, local_.address->interface_index);
  for (const Lane lane : kLanes) {
    Result<CmId> made = channel_.create_id();
    if (!made) return made.error();
    rdma_cm_id* const id = links_[lane].id.emplace(*std::move(made)).get();
    if (traffic_class) {
      FRAMEWIRE_TRY(cm_result(cm_.set_option(id, RDMA_OPTION_ID, RDMA_OPTION_ID_TOS,
                                             &*traffic_class, sizeof *traffic_class),
                              "set the traffic class"));
    }
    const std::string action = fmt::format("look for {} from {}", to.host(), from.host());
    FRAMEWIRE_TRY(cm_result(
        cm_.resolve_addr(id, unqualified(from), unqualified(to), kResolveTimeoutMs), action));
    enter(lane, State::address);
  }
  return {};
}

Result<void> CmConnector::poll() {
  while (auto event = events_.next([&] { return channel_.next_event(); })) {
    FRAMEWIRE_TRY(handle(*event));
  }
  return {};
}

bool CmConnector::established() const noexcept {
  return std::all_of(links_.begin(), links_.end(),
                     [](const Link& link) { return link.state == State::established; });
}

Result<void> CmConnector::handle(CmEvent& event) {
  if (event.caller) return answer(event);
  FRAMEWIRE_TRY(judge_cm_event(event.type, event.status, peer_.gid));
  for (const Lane lane : kLanes) {
    if (links_[lane].id && links_[lane].id->get() == event.id) return advance(lane, event);
  }
  return {};
}

Result<void> CmConnector::answer(CmEvent& request) {
  const Result<Greeting> greeting = Greeting::decode(request.private_data);
  if (!greeting || greeting->token != own_.token || links_[greeting->lane].id) {
    // A stranger, or a late call for an earlier connection that had this port.
    cm_.reject(request.id, nullptr, 0);
    return {};
  }
  const Lane lane = greeting->lane;
  links_[lane].id = std::move(request.caller);
  if (std::all_of(links_.begin(), links_.end(),
                  [](const Link& link) { return link.id.has_value(); })) {
    listener_.reset();
  }
  FRAMEWIRE_TRY(require_own_port(*request.id));
  FRAMEWIRE_TRY(use_route(lane));
  FRAMEWIRE_TRY(send_greeting(lane, cm_.accept, "accept a call"));
  enter(lane, State::answering);
  return {};
}

Result<void> CmConnector::advance(Lane lane, const CmEvent& event) {
  const State state = links_[lane].state;
  if (state == State::address && event.type == RDMA_CM_EVENT_ADDR_RESOLVED) {
    FRAMEWIRE_TRY(require_own_port(*event.id));
    FRAMEWIRE_TRY(cm_result(cm_.resolve_route(event.id, kResolveTimeoutMs), "look for a route"));
    enter(lane, State::route);
  } else if (state == State::route && event.type == RDMA_CM_EVENT_ROUTE_RESOLVED) {
    FRAMEWIRE_TRY(send_greeting(lane, cm_.connect, "call the peer"));
    enter(lane, State::calling);
  } else if (state == State::calling && event.type == RDMA_CM_EVENT_CONNECT_RESPONSE) {
    const Result<Greeting> greeting = Greeting::decode(event.private_data);
    if (!greeting || greeting->token != own_.token || greeting->lane != lane) {
      return Error::fixed(Errc::refused, "another program than the peer answered through rdma_cm");
    }
    FRAMEWIRE_TRY(use_route(lane));
    FRAMEWIRE_TRY(cm_result(cm_.establish(event.id), "confirm a connection"));
    enter(lane, State::established);
  } else if (state == State::answering && event.type == RDMA_CM_EVENT_ESTABLISHED) {
    enter(lane, State::established);
  }
  return {};
}

Result<void> CmConnector::send_greeting(Lane lane, decltype(Cm::connect) send,
                                        std::string_view action) {
  const std::vector<std::byte> greeting = Greeting{peer_.token, lane}.encode();
  rdma_conn_param parameters{};
  parameters.private_data = greeting.data();
  parameters.private_data_len = static_cast<std::uint8_t>(greeting.size());
  parameters.qp_num = own_.lanes[lane].queue_pair;
  return cm_result(send(links_[lane].id->get(), &parameters), action);
}

Result<void> CmConnector::use_route(Lane lane) {
  const Result<Route> route = channel_.route_of(links_[lane].id->get());
  if (!route) return route.error();
  return on_route_(lane, *route);
}

Result<void> CmConnector::require_own_port(const rdma_cm_id& id) const {
  const std::string_view device = id.verbs->device->name;
  if (device == local_.port.device && id.port_num == local_.port.number) return {};
  return fail(Errc::unavailable,
              "rdma_cm goes through {} port {}, and not {}; correct the IP routes, or device=",
              device, id.port_num, local_.port.name());
}

SocketAddress CmConnector::local_address() const {
  return local_.address->ip.to_address(0, local_.address->interface_index);
}

void CmConnector::enter(Lane lane, State state) {
  constexpr std::array kWords{
      "idle",       "resolving its address", "resolving its route", "calling", "answering",
      "established"};
  links_[lane].state = state;
  logger_.write(LogLevel::debug, "rdma_cm: the {} lane is {}",
                lane == Lane::bulk ? "bulk" : "express", kWords[static_cast<std::size_t>(state)]);
}

}  // namespace framewire::detail::verbs
