#pragma once

#include <netdb.h>
#include <netinet/in.h>
#include <sys/socket.h>
#include <unistd.h>

#include <array>
#include <cstdint>
#include <stdexcept>

namespace framewire::test {

/// Binds a loopback port and lets it go again. Returns the port that it got, or 0.
inline int try_loopback_port(int type, int port) {
  const int probe = ::socket(AF_INET, type | SOCK_CLOEXEC, 0);
  sockaddr_in address{
      AF_INET, htons(static_cast<std::uint16_t>(port)), {htonl(INADDR_LOOPBACK)}, {}};
  auto* const generic = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  const bool bound = ::bind(probe, generic, size) == 0 && ::getsockname(probe, generic, &size) == 0;
  ::close(probe);
  return bound ? ntohs(address.sin_port) : 0;
}

/// A port that the system has just offered, since CDI's calls cannot ask for one. It is free for
/// UDP and TCP, as are the five TCP ports above it, at which the SDK's receiver listens too.
inline int offered_port() {
  constexpr int kTcpPorts = 6;
  for (int attempt = 0; attempt < 100; ++attempt) {
    const int port = try_loopback_port(SOCK_DGRAM, 0);
    int free = 0;
    while (free < kTcpPorts && try_loopback_port(SOCK_STREAM, port + free) != 0) ++free;
    if (port != 0 && free == kTcpPorts) return port;
  }
  throw std::runtime_error("no run of loopback ports is free");
}

/// That is where the SDK's receiver listens for data, whatever it is told.
inline bool host_name_is_loopback() {
  std::array<char, 256> name{};
  ::gethostname(name.data(), name.size() - 1);
  const hostent* const host = ::gethostbyname(name.data());
  return host != nullptr && host->h_addr_list[0][0] == 127;
}

}  // namespace framewire::test
