#include "adapters/verbs/port.hpp"

#include <arpa/inet.h>
#include <fmt/core.h>
#include <netinet/in.h>

#include <algorithm>
#include <cstring>

namespace framewire::detail::verbs {
namespace {

constexpr std::array<std::uint8_t, 12> kIpv4Prefix{0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0xff, 0xff};

}  // namespace

Gid Gid::of(const SocketAddress& address) {
  Gid gid;
  if (address.family() == AF_INET) {
    const auto* ipv4 = reinterpret_cast<const sockaddr_in*>(address.get());
    std::copy(kIpv4Prefix.begin(), kIpv4Prefix.end(), gid.bytes.begin());
    std::memcpy(&gid.bytes[kIpv4Prefix.size()], &ipv4->sin_addr, sizeof(in_addr));
  } else if (address.family() == AF_INET6) {
    const auto* ipv6 = reinterpret_cast<const sockaddr_in6*>(address.get());
    std::memcpy(gid.bytes.data(), &ipv6->sin6_addr, sizeof(in6_addr));
  }
  return gid;
}

bool Gid::is_ipv4() const noexcept {
  return std::equal(kIpv4Prefix.begin(), kIpv4Prefix.end(), bytes.begin());
}

bool Gid::is_link_local() const noexcept { return bytes[0] == 0xfe && (bytes[1] & 0xc0U) == 0x80; }

SocketAddress Gid::to_address(std::uint16_t port, std::uint32_t interface_index) const {
  sockaddr_in6 address{};
  address.sin6_family = AF_INET6;
  address.sin6_port = htons(port);
  address.sin6_scope_id = is_link_local() ? interface_index : 0;
  std::memcpy(&address.sin6_addr, bytes.data(), bytes.size());
  return {reinterpret_cast<const sockaddr*>(&address), sizeof address};
}

std::string Gid::to_string() const { return to_address(0, 0).host(); }

std::string_view to_string(Fabric fabric) noexcept {
  switch (fabric) {
    case Fabric::infiniband: return "InfiniBand";
    case Fabric::roce_v1: return "RoCE v1";
    case Fabric::roce_v2: return "RoCE v2";
  }
  return "unknown";
}

std::string GidEntry::describe() const {
  std::string text = fmt::format("GID {} ({}, {}", index, to_string(fabric), gid.to_string());
  for (const InterfaceAddress& address : addresses) {
    if (address.ip != gid) text += fmt::format(", IPoIB {}", address.ip.to_string());
  }
  return text + ')';
}

std::string Port::name() const { return fmt::format("{} port {}", device, number); }

}  // namespace framewire::detail::verbs
