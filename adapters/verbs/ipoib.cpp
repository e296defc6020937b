#include "adapters/verbs/ipoib.hpp"

#include <net/if_arp.h>
#include <netinet/in.h>
#include <netpacket/packet.h>

#include <cstddef>
#include <cstring>
#include <string_view>

namespace framewire::detail::verbs {
namespace {

// An IPoIB link address is a queue pair number, the subnet prefix and the port's GUID (RFC 4391).
// The prefix may date from before the subnet manager set one, so only the GUID is compared.
constexpr std::size_t kLinkAddressBytes = 20;
constexpr std::size_t kGuidBytes = 8;

int family_of(const ifaddrs& entry) {
  return entry.ifa_addr == nullptr ? AF_UNSPEC : entry.ifa_addr->sa_family;
}

const sockaddr_ll* link_over(const ifaddrs& entry, const Gid& gid) {
  if (family_of(entry) != AF_PACKET) return nullptr;
  const auto* link = reinterpret_cast<const sockaddr_ll*>(entry.ifa_addr);
  if (link->sll_hatype != ARPHRD_INFINIBAND || link->sll_halen != kLinkAddressBytes) return nullptr;
  // The address runs on past the end of the declared sll_addr.
  const auto* guid = reinterpret_cast<const std::byte*>(link) + offsetof(sockaddr_ll, sll_addr) +
                     (kLinkAddressBytes - kGuidBytes);
  const bool same = std::memcmp(guid, &gid.bytes[gid.bytes.size() - kGuidBytes], kGuidBytes) == 0;
  return same ? link : nullptr;
}

/// An alias such as "ib0:1" belongs to "ib0".
std::string_view interface_of(const ifaddrs& entry) {
  const std::string_view label = entry.ifa_name;
  return label.substr(0, label.find(':'));
}

}  // namespace

std::vector<InterfaceAddress> ipoib_addresses(const ifaddrs* interfaces, const Gid& gid) {
  std::vector<InterfaceAddress> addresses;
  for (const ifaddrs* device = interfaces; device != nullptr; device = device->ifa_next) {
    const sockaddr_ll* link = link_over(*device, gid);
    if (link == nullptr) continue;
    for (const ifaddrs* entry = interfaces; entry != nullptr; entry = entry->ifa_next) {
      const int family = family_of(*entry);
      if (family != AF_INET && family != AF_INET6) continue;
      if (interface_of(*entry) != interface_of(*device)) continue;
      const socklen_t length = family == AF_INET ? sizeof(sockaddr_in) : sizeof(sockaddr_in6);
      addresses.push_back({Gid::of(SocketAddress(entry->ifa_addr, length)),
                           static_cast<std::uint32_t>(link->sll_ifindex)});
    }
  }
  return addresses;
}

}  // namespace framewire::detail::verbs
