#include "net/socket_address.hpp"

#include <fmt/core.h>
#include <netdb.h>
#include <netinet/in.h>
#include <sys/un.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstring>

namespace framewire::detail {
namespace {

// The port lies at the same offset in both families.
constexpr std::size_t kPortOffset = offsetof(sockaddr_in, sin_port);
static_assert(kPortOffset == offsetof(sockaddr_in6, sin6_port));

SocketAddress ask_socket(int socket, int (*ask)(int, sockaddr*, socklen_t*)) {
  sockaddr_storage storage{};
  socklen_t length = sizeof storage;
  auto* const address = reinterpret_cast<sockaddr*>(&storage);
  return ask(socket, address, &length) == 0 ? SocketAddress(address, length) : SocketAddress();
}

}  // namespace

SocketAddress::SocketAddress(const sockaddr* address, socklen_t length)
    : length_(std::min<socklen_t>(length, sizeof storage_)) {
  std::memcpy(&storage_, address, length_);
  if (family() != AF_INET6) return;
  sockaddr_in6 six{};
  std::memcpy(&six, &storage_, sizeof six);
  if (!IN6_IS_ADDR_V4MAPPED(&six.sin6_addr)) return;
  sockaddr_in four{};
  four.sin_family = AF_INET;
  four.sin_port = six.sin6_port;
  std::memcpy(&four.sin_addr, &six.sin6_addr.s6_addr[12], sizeof four.sin_addr);
  storage_ = {};
  length_ = sizeof four;
  std::memcpy(&storage_, &four, length_);
}

std::optional<SocketAddress> SocketAddress::numeric(const std::string& host, std::uint16_t port) {
  addrinfo hints{};
  hints.ai_flags = AI_NUMERICHOST;
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (::getaddrinfo(host.c_str(), nullptr, &hints, &found) != 0) return std::nullopt;
  const SocketAddress address(found->ai_addr, found->ai_addrlen);
  ::freeaddrinfo(found);
  return address.with_port(port);
}

SocketAddress SocketAddress::abstract(std::string_view name) {
  sockaddr_un address{};
  address.sun_family = AF_UNIX;
  const std::size_t copied = name.copy(&address.sun_path[1], sizeof address.sun_path - 1);
  return {reinterpret_cast<const sockaddr*>(&address),
          static_cast<socklen_t>(offsetof(sockaddr_un, sun_path) + 1 + copied)};
}

SocketAddress SocketAddress::local_of(int socket) { return ask_socket(socket, ::getsockname); }

SocketAddress SocketAddress::peer_of(int socket) { return ask_socket(socket, ::getpeername); }

const sockaddr* SocketAddress::get() const noexcept {
  return reinterpret_cast<const sockaddr*>(&storage_);
}

std::uint16_t SocketAddress::port() const noexcept {
  if (!is_internet()) return 0;
  in_port_t port = 0;
  std::memcpy(&port, reinterpret_cast<const std::byte*>(&storage_) + kPortOffset, sizeof port);
  return ntohs(port);
}

SocketAddress SocketAddress::with_port(std::uint16_t port) const noexcept {
  SocketAddress result = *this;
  const in_port_t wire = htons(port);
  if (is_internet()) {
    std::memcpy(reinterpret_cast<std::byte*>(&result.storage_) + kPortOffset, &wire, sizeof wire);
  }
  return result;
}

std::string SocketAddress::host() const {
  if (!is_internet()) return "this host";
  std::array<char, NI_MAXHOST> text{};
  ::getnameinfo(get(), length_, text.data(), text.size(), nullptr, 0, NI_NUMERICHOST);
  return text.data();
}

std::string SocketAddress::to_string() const {
  if (!is_internet()) return host();
  return family() == AF_INET6 ? fmt::format("[{}]:{}", host(), port())
                              : fmt::format("{}:{}", host(), port());
}

}  // namespace framewire::detail
