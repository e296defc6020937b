#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "net/socket_address.hpp"

// What a host's RDMA ports look like, as plain data.

namespace framewire::detail::verbs {

/// A GID, or an IP address written the way that RoCE makes a GID of it: IPv4 as ::ffff:a.b.c.d.
struct Gid {
  std::array<std::uint8_t, 16> bytes{};

  /// All zeros unless the address is IPv4 or IPv6.
  static Gid of(const SocketAddress& address);

  [[nodiscard]] bool is_ipv4() const noexcept;
  [[nodiscard]] bool is_link_local() const noexcept;
  /// `interface_index` is the scope of a link-local address.
  [[nodiscard]] SocketAddress to_address(std::uint16_t port, std::uint32_t interface_index) const;
  /// "192.0.2.1", "fe80::1".
  [[nodiscard]] std::string to_string() const;

  friend bool operator==(const Gid&, const Gid&) = default;
};

/// The values travel in a path's address.
enum class Fabric : std::uint8_t { infiniband = 0, roce_v1 = 1, roce_v2 = 2 };

std::string_view to_string(Fabric fabric) noexcept;

/// An IP address that leads to a GID: on RoCE the GID itself, on InfiniBand one of IPoIB's.
struct InterfaceAddress {
  Gid ip;
  std::uint32_t interface_index = 0;
};

struct GidEntry {
  std::uint8_t index = 0;
  Gid gid;
  Fabric fabric = Fabric::roce_v2;
  std::vector<InterfaceAddress> addresses{};

  /// "GID 1 (RoCE v2, 192.0.2.1)".
  [[nodiscard]] std::string describe() const;
};

enum class PortState : std::uint8_t {
  down,
  unmanaged,  ///< The link is up, but no subnet manager has activated it.
  active,
};

struct Port {
  std::string device;
  std::uint8_t number = 1;
  PortState state = PortState::down;
  std::uint32_t mtu_bytes = 0;
  std::uint32_t max_message_bytes = 0;
  std::uint16_t lid = 0;
  bool needs_global_route = false;  ///< Whether packets name GIDs even within a subnet.
  std::vector<GidEntry> gids{};

  /// "rxe0 port 1".
  [[nodiscard]] std::string name() const;
};

/// One end of a connection.
struct LocalPort {
  Port port;
  GidEntry entry;
  /// What rdma_cm binds to. InfiniBand without IPoIB has none.
  std::optional<InterfaceAddress> address;
};

}  // namespace framewire::detail::verbs
