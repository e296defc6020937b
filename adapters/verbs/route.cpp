#include "adapters/verbs/route.hpp"

#include <algorithm>
#include <cstring>

namespace framewire::detail::verbs {
namespace {

constexpr std::uint8_t kHopLimit = 255;
constexpr std::size_t kSubnetPrefixBytes = 8;

std::string_view ip_version(const Gid& gid) { return gid.is_ipv4() ? "IPv4" : "IPv6"; }

bool share_subnet(const Gid& one, const Gid& other) {
  return std::memcmp(one.bytes.data(), other.bytes.data(), kSubnetPrefixBytes) == 0;
}

}  // namespace

Result<void> require_same_fabric(const PathAddress& own, const PathAddress& peer) {
  constexpr std::string_view kRemedy =
      "choose GIDs of one kind with device= and gid= (`framewire doctor` lists them)";
  if (own.fabric != peer.fabric) {
    return fail(Errc::unsupported, "this end's GID is {} and the peer's is {}; {}",
                to_string(own.fabric), to_string(peer.fabric), kRemedy);
  }
  if (own.fabric == Fabric::roce_v2 && own.gid.is_ipv4() != peer.gid.is_ipv4()) {
    return fail(Errc::unsupported, "this end's GID is {} ({}) and the peer's is {} ({}); {}",
                ip_version(own.gid), own.gid.to_string(), ip_version(peer.gid),
                peer.gid.to_string(), kRemedy);
  }
  return {};
}

Result<Route> direct_route(const LocalPort& local, const PathAddress& own, const PathAddress& peer,
                           Lane lane) {
  // Only the subnet administrator knows which router to address.
  if (own.fabric == Fabric::infiniband && !share_subnet(own.gid, peer.gid)) {
    return fail(Errc::unsupported, "the peer ({}) is in another InfiniBand subnet; add cm=1",
                peer.gid.to_string());
  }
  Route route{.mtu_bytes = std::min(own.mtu_bytes, peer.mtu_bytes),
              .peer_number = peer.lanes[lane].queue_pair,
              .first_sequence_out = own.lanes[lane].first_sequence,
              .first_sequence_in = peer.lanes[lane].first_sequence};
  route.path.port_num = local.port.number;
  route.path.dlid = peer.lid;
  if (own.needs_global_route || peer.needs_global_route) {
    route.path.is_global = 1;
    route.path.grh.sgid_index = local.entry.index;
    route.path.grh.hop_limit = kHopLimit;
    std::memcpy(route.path.grh.dgid.raw, peer.gid.bytes.data(), peer.gid.bytes.size());
  }
  return route;
}

}  // namespace framewire::detail::verbs
