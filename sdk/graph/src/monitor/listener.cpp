#include "monitor/listener.hpp"

#include <arpa/inet.h>
#include <netdb.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <memory>
#include <system_error>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail::monitor {

namespace {

std::string_view without_brackets(std::string_view host) {
  return host.starts_with('[') && host.ends_with(']') ? host.substr(1, host.size() - 2) : host;
}

bool is_ip_address(const std::string& host) {
  in6_addr parsed{};
  return inet_pton(AF_INET, host.c_str(), &parsed) == 1 ||
         inet_pton(AF_INET6, host.c_str(), &parsed) == 1;
}

bool listen_at(const Descriptor& socket, const addrinfo& address) {
  const int on = 1;
  return socket && setsockopt(socket.get(), SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) == 0 &&
         bind(socket.get(), address.ai_addr, address.ai_addrlen) == 0 &&
         listen(socket.get(), SOMAXCONN) == 0;
}

void read_own_address(Listener& listener) {
  sockaddr_storage storage{};
  auto* address = reinterpret_cast<sockaddr*>(&storage);
  socklen_t size = sizeof storage;
  std::array<char, NI_MAXHOST> host{};
  std::array<char, NI_MAXSERV> port{};
  getsockname(listener.socket.get(), address, &size);
  getnameinfo(address, size, host.data(), host.size(), port.data(), port.size(),
              NI_NUMERICHOST | NI_NUMERICSERV);
  const std::string_view numeric = host.data();
  listener.loopback = numeric.starts_with("127.") || numeric == "::1";
  listener.url = storage.ss_family == AF_INET6
                     ? fmt::format("http://[{}]:{}/", numeric, port.data())
                     : fmt::format("http://{}:{}/", numeric, port.data());
}

}  // namespace

Result<Listener> Listener::open(std::string_view where) {
  const std::size_t colon = where.rfind(':');
  const bool has_host = colon != std::string_view::npos;
  const std::string port(has_host ? where.substr(colon + 1) : where);
  if (parse_unsigned(port).value_or(UINT64_MAX) > UINT16_MAX) {
    return fail(Errc::invalid_argument,
                "the monitor's address \"{}\" is not PORT or ADDRESS:PORT, with a port up to 65535",
                printable(where));
  }
  Listener listener;
  if (has_host) listener.host = without_brackets(where.substr(0, colon));
  if (listener.host.empty()) listener.host = "127.0.0.1";

  addrinfo hints{};
  hints.ai_socktype = SOCK_STREAM;
  addrinfo* found = nullptr;
  if (const int code = getaddrinfo(listener.host.c_str(), port.c_str(), &hints, &found)) {
    return fail(Errc::invalid_argument, "cannot resolve the monitor's address \"{}\": {}",
                printable(listener.host), gai_strerror(code));
  }
  const std::unique_ptr<addrinfo, void (*)(addrinfo*)> owner(found, freeaddrinfo);
  listener.socket =
      Descriptor(::socket(found->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  if (!listen_at(listener.socket, *found)) {
    const std::string reason = std::generic_category().message(errno);
    return fail(Errc::unavailable, "the monitor cannot listen on port {} of {}: {}", port,
                printable(listener.host), reason);
  }
  read_own_address(listener);
  return listener;
}

bool Listener::answers_to(std::string_view host_header) const {
  if (!loopback) return true;
  if (!host_header.ends_with(']')) host_header = host_header.substr(0, host_header.rfind(':'));
  const std::string name = lower_case(without_brackets(host_header));
  return name.empty() || name == "localhost" || name == lower_case(host) || is_ip_address(name);
}

}  // namespace framewire::detail::monitor
