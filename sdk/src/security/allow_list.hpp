#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "framewire/result.hpp"
#include "net/socket_address.hpp"

namespace framewire::detail {

/// The hosts that may connect.
class AllowList {
 public:
  /// Each entry is an address, or a network such as "10.1.0.0/16".
  static Result<AllowList> parse(std::span<const std::string> entries);

  /// An empty list allows all. A local socket is for its adapter to judge, by its user.
  [[nodiscard]] bool allows(const SocketAddress& peer) const;

 private:
  struct Network {
    int family = 0;
    std::array<std::uint8_t, 16> address{};
    std::uint64_t prefix_bits = 0;
  };

  /// The network that holds only this address.
  static Network network_of(const SocketAddress& address);

  std::vector<Network> networks_;
};

}  // namespace framewire::detail
