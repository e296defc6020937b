#pragma once

#include <sys/socket.h>

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace framewire::detail {

/// An IPv4, IPv6 or local socket address. An IPv4-mapped address is held as plain IPv4.
class SocketAddress {
 public:
  SocketAddress() = default;
  SocketAddress(const sockaddr* address, socklen_t length);

  /// Reads a numeric host, without asking a name service.
  static std::optional<SocketAddress> numeric(const std::string& host, std::uint16_t port);
  /// A name in Linux's abstract namespace, which vanishes with its socket.
  static SocketAddress abstract(std::string_view name);
  static SocketAddress local_of(int socket);
  static SocketAddress peer_of(int socket);

  [[nodiscard]] int family() const noexcept { return storage_.ss_family; }
  [[nodiscard]] bool is_internet() const noexcept {
    return family() == AF_INET || family() == AF_INET6;
  }
  [[nodiscard]] const sockaddr* get() const noexcept;
  [[nodiscard]] socklen_t length() const noexcept { return length_; }

  [[nodiscard]] std::uint16_t port() const noexcept;
  [[nodiscard]] SocketAddress with_port(std::uint16_t port) const noexcept;

  /// "127.0.0.1", "::1".
  [[nodiscard]] std::string host() const;
  /// "127.0.0.1:5000", "[::1]:5000".
  [[nodiscard]] std::string to_string() const;

 private:
  sockaddr_storage storage_{};
  socklen_t length_ = 0;
};

}  // namespace framewire::detail
