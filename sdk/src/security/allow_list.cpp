#include "security/allow_list.hpp"

#include <netinet/in.h>

#include <algorithm>
#include <cstddef>
#include <cstring>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail {

AllowList::Network AllowList::network_of(const SocketAddress& address) {
  const bool is_ipv4 = address.family() == AF_INET;
  Network network{.family = address.family(), .prefix_bits = is_ipv4 ? 32U : 128U};
  const std::size_t offset =
      is_ipv4 ? offsetof(sockaddr_in, sin_addr) : offsetof(sockaddr_in6, sin6_addr);
  std::memcpy(network.address.data(), reinterpret_cast<const std::byte*>(address.get()) + offset,
              network.prefix_bits / 8);
  return network;
}

Result<AllowList> AllowList::parse(std::span<const std::string> entries) {
  AllowList list;
  for (const std::string& entry : entries) {
    const std::size_t slash = entry.find('/');
    const auto address = SocketAddress::numeric(entry.substr(0, slash), 0);
    Network network = address ? network_of(*address) : Network{};
    const auto prefix_bits =
        slash == std::string::npos ? network.prefix_bits : parse_unsigned(entry.substr(slash + 1));
    if (!address || !prefix_bits || *prefix_bits > network.prefix_bits) {
      return fail(Errc::invalid_argument,
                  "'{}' in the allow-list is neither an address nor a network such as 10.1.0.0/16",
                  printable(entry));
    }
    network.prefix_bits = *prefix_bits;
    list.networks_.push_back(network);
  }
  return list;
}

bool AllowList::allows(const SocketAddress& peer) const {
  if (networks_.empty() || peer.family() == AF_UNIX) return true;
  const Network host = network_of(peer);
  return std::any_of(networks_.begin(), networks_.end(), [&](const Network& network) {
    for (std::uint64_t bit = 0; bit < network.prefix_bits; ++bit) {
      const unsigned difference = network.address[bit / 8] ^ host.address[bit / 8];
      if ((difference & (0x80U >> (bit % 8))) != 0) return false;
    }
    return network.family == host.family;
  });
}

}  // namespace framewire::detail
