#include "adapters/fabric/link.hpp"

#include <sys/utsname.h>

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <fstream>
#include <utility>

#include "adapters/fabric/offers.hpp"
#include "base/errors.hpp"
#include "base/random.hpp"
#include "io/loop.hpp"

namespace framewire::detail::fabric {
namespace {

// Errors that belong to no operation are rare, and asking for them can cost a system call.
constexpr std::chrono::milliseconds kEventCheckInterval(50);

class RegisteredRegion final : public Registration {
 public:
  explicit RegisteredRegion(Region region) noexcept : region_(std::move(region)) {}

  [[nodiscard]] RemoteAddress remote(const std::byte* byte) const override {
    return {region_.remote_address(byte), region_.key()};
  }
  [[nodiscard]] void* descriptor() const noexcept { return region_.descriptor(); }

 private:
  Region region_;
};

std::uint64_t access_flags(Access access, bool writes) {
  switch (access) {
    // efa-direct refuses a right that the device lacks.
    case Access::source: return FI_SEND | (writes ? FI_WRITE : 0);
    case Access::packets: return FI_RECV;
    // Before 1.18, only FI_RECV lets an EFA device write to a region.
    case Access::target: return FI_RECV | FI_REMOTE_WRITE;
  }
  return 0;
}

std::string efa_stack_of(const Info& offer) {
  if (!offer.is_efa()) return {};
  const fi_device_attr none{};
  const fi_device_attr& device =
      offer->nic != nullptr && offer->nic->device_attr != nullptr ? *offer->nic->device_attr : none;
  utsname kernel{};
  ::uname(&kernel);
  std::string driver;
  std::ifstream("/sys/module/efa/version") >> driver;
  std::string stack =
      fmt::format("{} {} {}", offer->fabric_attr->prov_version, kernel.release, driver);
  for (const char* part : std::initializer_list<const char*>{
           device.device_id, device.firmware, std::getenv("FI_EFA_USE_UNSOLICITED_WRITE_RECV")}) {
    stack.append(" ").append(part == nullptr ? "" : part);
  }
  return stack;
}

std::string kind_of(const Info& offer) {
  if (offer.provider() == "net") return "tcp";
  return std::string(offer.is_efa() ? offer.fabric() : offer.provider());
}

/// Without the zone of a link-local address, which means nothing to libfabric's providers.
std::string bare_host(const SocketAddress& address) {
  std::string host = address.host();
  return host.substr(0, host.find('%'));
}

}  // namespace

Result<std::unique_ptr<Link>> Link::open(std::shared_ptr<const Library> library,
                                         const Settings& settings, const PathContext& context,
                                         bool sends) {
  Result<Info> offer = choose_offer(*library, settings, context.local.host());
  FRAMEWIRE_TRY(offer);
  Result<std::unique_ptr<Domain>> domain = Domain::open(*std::move(offer));
  FRAMEWIRE_TRY(domain);
  auto station = std::make_shared<Station>();
  station->library = std::move(library);
  station->domain = *std::move(domain);
  auto link = std::make_unique<Link>(std::move(station), context.peer);
  FRAMEWIRE_TRY(link->open_lanes(settings, sends));
  return link;
}

Link::Link(std::shared_ptr<Station> station, const SocketAddress& peer_host)
    : station_(std::move(station)), peer_host_(peer_host) {}

Result<void> Link::open_lanes(const Settings& settings, bool sends) {
  const Info& offer = domain().info();
  is_waitable_ = true;
  for (const Lane lane : kLanes) {
    Result<std::unique_ptr<Endpoint>> opened =
        Endpoint::open(domain(), lane_options(offer, settings, sends));
    FRAMEWIRE_TRY(opened);
    station_->endpoints[lane] = *std::move(opened);
    own_.names[lane].assign(endpoint(lane).name().begin(), endpoint(lane).name().end());
    is_waitable_ &= endpoint(lane).completions().is_waitable();
  }

  const Result<Abilities> abilities = abilities_of(offer, endpoint(Lane::bulk), settings);
  FRAMEWIRE_TRY(abilities);
  capabilities_ = abilities->capabilities;
  carriage_ = abilities->carriage;
  own_.library_version = station_->library->version();
  own_.token = static_cast<std::uint32_t>(random_bits());
  own_.carriage = abilities->carriage;
  own_.writes_use_receives = abilities->writes_use_receives;
  own_.kind = kind_of(offer);
  own_.efa_stack = efa_stack_of(offer);
  if (is_shm()) announce_in_process(station_);
  return {};
}

std::string Link::describe() const {
  const Info& offer = domain().info();
  return fmt::format(
      "{} on {}, libfabric {}, {}{}{}", offer.is_efa() ? own_.kind : offer.provider(),
      offer.domain(), describe_version(own_.library_version), to_string(carriage_),
      writes_carry_immediates_ ? "" : ", announced by a packet", is_waitable_ ? "" : ", polled");
}

Result<void> Link::connect(std::span<const std::byte> peer_address) {
  const Result<PathAddress> peer = PathAddress::decode(peer_address);
  FRAMEWIRE_TRY(peer);
  FRAMEWIRE_TRY(own_.check_compatible(*peer));
  for (const Lane lane : kLanes) {
    FRAMEWIRE_TRY(check_peer_host(peer->names[lane]));
    if (is_shm()) {
      Result<std::shared_ptr<Station>> neighbour = find_in_process(peer->names[lane], *station_);
      FRAMEWIRE_TRY(neighbour);
      peer_in_process_[lane] = *std::move(neighbour);
    }
    FRAMEWIRE_TRY(endpoint(lane).set_peer(peer->names[lane]));
    FRAMEWIRE_TRY(endpoint(lane).prepare_to_send());
  }
  peer_ = *peer;
  carriage_ = std::min(own_.carriage, peer->carriage);
  writes_carry_immediates_ = carriage_ != Carriage::device || own_.shares_immediates_with(*peer);
  return {};
}

void Link::watch(Worker* worker) {
  for (auto& watch : watches_) watch.reset();
  spins_ = worker != nullptr && worker->loop().spins();
  if (worker == nullptr || spins_) return;
  for (const Lane lane : kLanes) {
    const int descriptor = is_waitable_ ? endpoint(lane).completions().start_waiting() : -1;
    is_waitable_ = descriptor >= 0;
    if (is_waitable_) watches_[lane].emplace(*worker, descriptor);
  }
}

/// A peer must not be able to point our traffic at a third host.
Result<void> Link::check_peer_host(std::span<const std::byte> name) const {
  sockaddr_storage storage{};
  // A name of another size is for Endpoint::set_peer() to refuse.
  if (!domain().info().uses_ip() || name.size() != own_.names[Lane::bulk].size()) return {};
  std::memcpy(&storage, name.data(), std::min(name.size(), sizeof storage));
  const SocketAddress named(reinterpret_cast<const sockaddr*>(&storage),
                            static_cast<socklen_t>(name.size()));
  if (bare_host(named) == bare_host(peer_host_)) return {};
  return fail(Errc::malformed,
              "the peer at {} has its endpoint at {}; libfabric cannot cross address translation, "
              "but tcp:// can",
              peer_host_.host(), named.host());
}

Result<std::unique_ptr<Registration>> Link::register_memory(MemoryRange memory, Access access) {
  Result<Region> region = domain().register_memory(
      memory.bytes, access_flags(access, capabilities_.max_write_bytes != 0));
  FRAMEWIRE_TRY(region);
  return std::unique_ptr<Registration>(std::make_unique<RegisteredRegion>(*std::move(region)));
}

void* Link::descriptor_of(const Registration* registration) noexcept {
  if (registration == nullptr) return nullptr;
  return static_cast<const RegisteredRegion*>(registration)->descriptor();
}

void Link::note_posted() noexcept {
  ++counters_.operations;
  pacer_.note_traffic();
}

Result<std::span<const Completion>> Link::read_completions(Lane lane) {
  if (std::exchange(event_check_due_[lane], false)) FRAMEWIRE_TRY(endpoint(lane).events().check());
  Result<std::span<const Completion>> batch = endpoint(lane).completions().read(batch_);
  if (batch && !batch->empty()) {
    if (is_shm() && !shm_file_exists(peer_.names[lane])) {
      return Error::fixed(Errc::disconnected, "the peer's endpoint has closed");
    }
    counters_.completions += batch->size();
    pacer_.note_traffic();
  }
  return batch;
}

Instant Link::next_poll(Instant now, bool expects_traffic) {
  if (now >= next_event_check_) {
    event_check_due_.fill(true);
    next_event_check_ = now + kEventCheckInterval;
  }
  if (spins_) return now;
  if (!is_waitable_) {
    return pacer_.next_poll(now, expects_traffic ? Pacer::Need::polling : Pacer::Need::upkeep);
  }
  if (auto& bulk = watches_[Lane::bulk];
      bulk && carriage_ == Carriage::emulated &&
      pacer_.is_in_burst(now, std::exchange(bulk->readable, false))) {
    return now;
  }
  // In 1.17 the descriptor of net stays readable for good. A Watch goes by edges, and still sleeps.
  const auto arm = [](const auto& endpoint) { return endpoint->completions().arm(); };
  if (!pacer_.stirred() && !std::ranges::all_of(station_->endpoints, arm)) return now;
  return pacer_.next_poll(now, Pacer::Need::upkeep);
}

void Link::shut_down() noexcept {
  for (const Lane lane : kLanes) {
    if (is_shm()) {
      // It does nothing unless it is polled, and a peer may need the station open.
      remove_shm_file(own_.names[lane]);
      remove_shm_file(peer_.names[lane]);  // A peer that was killed has left it behind.
    } else {
      station_->endpoints[lane].reset();
    }
  }
}

}  // namespace framewire::detail::fabric
