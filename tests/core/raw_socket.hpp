#pragma once

#include <netinet/in.h>
#include <sys/socket.h>

#include <span>
#include <stdexcept>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "net/url.hpp"
#include "support/results.hpp"

namespace framewire::test {

/// A blocking loopback socket, for playing a peer byte by byte.
class RawSocket {
 public:
  explicit RawSocket(detail::Descriptor socket) : socket_(std::move(socket)) {}

  /// Connects to the port of a URL that is being listened at.
  static RawSocket dial(const std::string& url) {
    RawSocket raw(detail::Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)));
    const sockaddr_in address = loopback(must(detail::Url::parse(url)).port);
    if (::connect(raw.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0) {
      throw std::runtime_error("cannot connect to " + url);
    }
    return raw;
  }

  static RawSocket listen() {
    RawSocket raw(detail::Descriptor(::socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)));
    const sockaddr_in address = loopback(0);
    if (::bind(raw.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
        ::listen(raw.get(), 16) != 0) {
      throw std::runtime_error("cannot listen");
    }
    return raw;
  }

  [[nodiscard]] RawSocket accept() const {
    return RawSocket(detail::Descriptor(::accept4(get(), nullptr, nullptr, SOCK_CLOEXEC)));
  }

  [[nodiscard]] std::string url() const {
    sockaddr_in address{};
    socklen_t length = sizeof address;
    ::getsockname(get(), reinterpret_cast<sockaddr*>(&address), &length);
    return "tcp://127.0.0.1:" + std::to_string(ntohs(address.sin_port));
  }

  /// A peer that has hung up shows at the next read.
  void write(std::span<const std::byte> bytes) const {
    ::send(get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  }

  /// Fewer only at the end of the stream.
  [[nodiscard]] std::vector<std::byte> read(std::size_t count, int flags = MSG_WAITALL) const {
    std::vector<std::byte> bytes(count);
    bytes.resize(std::max<ssize_t>(::recv(get(), bytes.data(), count, flags), 0));
    return bytes;
  }

  void await_hang_up() const {
    while (!read(4096).empty()) {
    }
  }

  [[nodiscard]] int get() const { return socket_.get(); }

 private:
  static sockaddr_in loopback(std::uint16_t port) {
    return {.sin_family = AF_INET,
            .sin_port = htons(port),
            .sin_addr = {htonl(INADDR_LOOPBACK)},
            .sin_zero = {}};
  }

  detail::Descriptor socket_;
};

}  // namespace framewire::test
