#include "adapters/cdi/provider_socket.hpp"

#include <fcntl.h>
#include <netinet/in.h>
#include <netinet/tcp.h>
#include <sys/socket.h>

#include <cstring>
#include <filesystem>
#include <utility>

#include "base/text.hpp"

namespace framewire::detail::cdi_wire {
namespace {

using AddressCall = int (*)(int, sockaddr*, socklen_t*);

int socket_option(int socket, int option) {
  int value = 0;
  socklen_t size = sizeof value;
  ::getsockopt(socket, SOL_SOCKET, option, &value, &size);
  return value;
}

Descriptor find_tcp_socket(std::span<const std::byte> name, AddressCall address_of, bool listens) {
  sockaddr_in wanted{};
  if (name.size() < sizeof wanted) return {};
  std::memcpy(&wanted, name.data(), sizeof wanted);
  const auto matches = [&](int socket) {
    sockaddr_in address{};
    socklen_t size = sizeof address;
    return address_of(socket, reinterpret_cast<sockaddr*>(&address), &size) == 0 &&
           address.sin_family == AF_INET && address.sin_port == wanted.sin_port &&
           address.sin_addr.s_addr == wanted.sin_addr.s_addr &&
           socket_option(socket, SO_PROTOCOL) == IPPROTO_TCP &&
           (socket_option(socket, SO_ACCEPTCONN) != 0) == listens;
  };

  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc/self/fd", error), end;
       !error && entry != end; entry.increment(error)) {
    const auto number = parse_unsigned(entry->path().filename().native());
    if (!number || !matches(static_cast<int>(*number))) continue;
    // Asked again, since another thread may have closed that number and been given it anew.
    Descriptor copy(::fcntl(static_cast<int>(*number), F_DUPFD_CLOEXEC, 0));
    if (matches(copy.get())) return copy;
  }
  return {};
}

}  // namespace

ProviderSocket ProviderSocket::listening_at(std::span<const std::byte> name) {
  return ProviderSocket(find_tcp_socket(name, ::getsockname, true));
}

ProviderSocket ProviderSocket::connected_to(std::span<const std::byte> name) {
  return ProviderSocket(find_tcp_socket(name, ::getpeername, false));
}

void ProviderSocket::deepen_queue() const {
  // The buffer grows to hold a low-water mark, and stays so. SO_RCVBUF is capped far lower.
  for (const int mark_bytes : {2 << 20, 1}) {
    ::setsockopt(socket_.get(), SOL_SOCKET, SO_RCVLOWAT, &mark_bytes, sizeof mark_bytes);
  }
}

int ProviderSocket::queue_bytes() const { return socket_option(socket_.get(), SO_RCVBUF); }

void ProviderSocket::set_corked(bool corked) {
  if (!socket_ || std::exchange(is_corked_, corked) == corked) return;
  const int value = corked ? 1 : 0;
  ::setsockopt(socket_.get(), IPPROTO_TCP, TCP_CORK, &value, sizeof value);
}

}  // namespace framewire::detail::cdi_wire
