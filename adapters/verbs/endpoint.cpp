#include "adapters/verbs/endpoint.hpp"

#include <algorithm>
#include <utility>

#include "adapters/verbs/faults.hpp"
#include "adapters/verbs/route.hpp"
#include "base/random.hpp"

namespace framewire::detail::verbs {
namespace {

// A receiver pins a packet for every place in the window of each lane: 2 MiB in all.
constexpr int kWindow = 128;
constexpr std::uint32_t kPacketBytes = 8192;
/// Every entry widens each slot of the send queue, used or not.
constexpr int kMaxSources = 16;

Capabilities capabilities_of(const Device& device, const Port& port) {
  const auto sources = static_cast<std::uint32_t>(std::min(device.limits().max_sge, kMaxSources));
  return {.max_write_bytes = port.max_message_bytes,
          .max_packet_bytes = kPacketBytes,
          .window = static_cast<std::uint32_t>(std::min(device.limits().max_qp_wr, kWindow)),
          .max_write_sources = sources,
          .max_packet_sources = sources,
          .needs_registration = true};
}

unsigned access_flags(Access access) {
  // Only completions say that bytes have landed, so the bus may deliver them in any order.
  constexpr unsigned kRelaxed = IBV_ACCESS_RELAXED_ORDERING;
  if (access == Access::source) return kRelaxed;
  if (access == Access::packets) return kRelaxed | IBV_ACCESS_LOCAL_WRITE;
  return kRelaxed | IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_WRITE;
}

}  // namespace

Result<std::unique_ptr<Endpoint>> Endpoint::open(Libraries& libraries, OpenPort port,
                                                 const Options& options, const PathContext& context,
                                                 Direction direction) {
  Result<ProtectionDomain> domain = ProtectionDomain::create(port.device);
  if (!domain) return domain.error();
  auto endpoint =
      std::make_unique<Endpoint>(libraries, std::move(port), *std::move(domain), options, context);
  FRAMEWIRE_TRY(endpoint->open_queues(direction));
  if (options.use_cm) FRAMEWIRE_TRY(endpoint->listen());
  return endpoint;
}

Endpoint::Endpoint(Libraries& libraries, OpenPort port, ProtectionDomain domain, Options options,
                   const PathContext& context)
    : libraries_(libraries),
      context_(context),
      options_(std::move(options)),
      local_(std::move(port.local)),
      device_(std::move(port.device)),
      capabilities_(capabilities_of(device_, local_.port)),
      device_events_(device_.event_descriptor()),
      domain_(std::move(domain)),
      own_{.fabric = local_.entry.fabric,
           .needs_global_route = local_.port.needs_global_route,
           .mtu_bytes =
               static_cast<std::uint16_t>(std::min(local_.port.mtu_bytes, options_.max_mtu_bytes)),
           .lid = local_.port.lid,
           .gid = local_.entry.gid,
           .token = random_bits()},
      mtu_bytes_(own_.mtu_bytes) {}

Result<void> Endpoint::open_queues(Direction direction) {
  const QueuePairShape sending{.sends = capabilities_.window,
                               .send_entries = capabilities_.max_write_sources};
  const QueuePairShape receiving{.receives = capabilities_.window,
                                 .remote_access = IBV_ACCESS_REMOTE_WRITE};
  Result<std::unique_ptr<LaneQueues>> queues =
      LaneQueues::create(device_, domain_, direction == Direction::sending ? sending : receiving);
  if (!queues) return queues.error();
  queues_ = *std::move(queues);

  // Queue pair numbers come round again; a random start keeps an old peer's packets out of order.
  for (const Lane lane : kLanes) {
    own_.lanes[lane] = {pair(lane).number(),
                        static_cast<std::uint32_t>(random_bits() & kMax24Bits)};
  }
  return {};
}

Result<void> Endpoint::open_connector() {
  const Result<const Cm*> cm = libraries_.cm();
  if (!cm) return cm.error();
  Result<std::unique_ptr<CmConnector>> connector = CmConnector::create(
      **cm, context_, local_, own_,
      [this](Lane lane, const Route& route) { return connect_lane(lane, route); });
  if (!connector) return connector.error();
  connector_ = *std::move(connector);
  through_cm_ = true;
  return {};
}

Result<void> Endpoint::listen() {
  FRAMEWIRE_TRY(open_connector());
  const Result<std::uint16_t> port = connector_->listen();
  if (!port) return port.error();
  own_.cm_ip = local_.address->ip;
  own_.cm_port = *port;
  return {};
}

std::string Endpoint::describe() const {
  return fmt::format("{}, {}, MTU {}, RDMA write{}", local_.port.name(), local_.entry.describe(),
                     mtu_bytes_, through_cm_ ? ", connected by rdma_cm" : "");
}

Result<void> Endpoint::connect(std::span<const std::byte> peer_address) {
  const Result<PathAddress> peer = PathAddress::decode(peer_address);
  if (!peer) return peer.error();
  peer_ = *peer;
  FRAMEWIRE_TRY(require_same_fabric(own_, peer_));

  // An end with cm=1 listens, and the other calls it. If both listen, the one that dialled calls.
  const bool listening = own_.cm_port != 0;
  if (peer_.cm_port != 0 && (!listening || context_.dialled)) {
    if (!connector_) FRAMEWIRE_TRY(open_connector());
    return connector_->call(peer_, options_.traffic_class);
  }
  if (!listening) return connect_directly();
  connector_->expect(peer_);
  return {};
}

Result<void> Endpoint::connect_directly() {
  for (const Lane lane : kLanes) {
    const Result<Route> route = direct_route(local_, own_, peer_, lane);
    if (!route) return route.error();
    FRAMEWIRE_TRY(connect_lane(lane, *route));
  }
  return {};
}

Result<void> Endpoint::connect_lane(Lane lane, Route route) {
  route.mtu_bytes = std::min<std::uint32_t>({route.mtu_bytes, own_.mtu_bytes, peer_.mtu_bytes});
  route.path.sl = options_.service_level.value_or(route.path.sl);
  route.path.grh.traffic_class = options_.traffic_class.value_or(route.path.grh.traffic_class);
  mtu_bytes_ = route.mtu_bytes;
  const Result<void> connected = pair(lane).connect(route, options_.retry);
  if (connected) return {};
  return fail(connected.error().code(),
              "cannot reach {} from {} {}: {}; check that the one can ping the other, or choose "
              "another with device= and gid=",
              peer_.gid.to_string(), local_.port.name(), local_.entry.describe(),
              connected.error().message());
}

Result<bool> Endpoint::poll_connected() {
  FRAMEWIRE_TRY(poll_events());
  return !connector_ || connector_->established();
}

void Endpoint::watch(Worker* worker) {
  device_events_.watch(worker);
  queues_->watch(worker);
  if (connector_) connector_->watch(worker);
}

Result<std::unique_ptr<Registration>> Endpoint::register_memory(std::span<std::byte> bytes,
                                                                Access access) {
  Result<std::unique_ptr<MemoryRegion>> region = domain_.pin(bytes, access_flags(access));
  if (!region) return region.error();
  return std::unique_ptr<Registration>(*std::move(region));
}

Instant Endpoint::next_poll(Instant now) {
  const Result<bool> may_sleep = queues_->prepare_to_sleep();
  if (!may_sleep) sleep_failure_ = may_sleep.error();
  return may_sleep && *may_sleep ? kNever : now;
}

void Endpoint::shut_down() noexcept {
  // Destroying the queue pairs is what takes the memory back: the device has dropped their work,
  // and refuses the peer's, by the time that it returns. So nothing needs to be drained.
  queues_.reset();
  connector_.reset();
}

Result<void> Endpoint::poll_events() {
  if (sleep_failure_) return *sleep_failure_;
  FRAMEWIRE_TRY(poll_device());
  return connector_ ? connector_->poll() : Result<void>();
}

Result<void> Endpoint::poll_device() {
  while (const auto event = device_events_.next([&] { return device_.next_event(); })) {
    FRAMEWIRE_TRY(judge_device_event(device_, *event, local_));
  }
  return {};
}

Error Endpoint::explain(const ibv_wc& failed) {
  // A completion often shows only the effect, and may overtake the event that has the cause.
  device_events_.look_now();
  FRAMEWIRE_TRY(poll_device());
  FRAMEWIRE_TRY(require_unchanged(device_, local_));
  return completion_error(device_.verbs(), failed, local_, peer_.gid);
}

}  // namespace framewire::detail::verbs
