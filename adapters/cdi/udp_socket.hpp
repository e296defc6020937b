#pragma once

#include <netinet/in.h>

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "base/descriptor.hpp"
#include "framewire/result.hpp"
#include "io/worker.hpp"
#include "net/socket_address.hpp"
#include "net/url.hpp"

namespace framewire::detail::cdi_wire {

struct Datagram {
  std::span<const std::byte> bytes;
  sockaddr_in source{};
  in_addr destination{};  ///< Which of this host's addresses it was sent to.
};

/// A non-blocking IPv4 socket that wakes a worker. It obeys its URL's bind= and dscp=.
class UdpSocket : Pinned {
 public:
  /// Longer datagrams are cut to nothing. The SDK's are 1458 bytes at most.
  static constexpr std::size_t kMaxDatagramBytes = 2048;

  static Result<std::unique_ptr<UdpSocket>> listen(const SocketAddress& local, const Url& url,
                                                   Worker& worker);
  /// From a port of its own. It hears only `peer`.
  static Result<std::unique_ptr<UdpSocket>> connect(const SocketAddress& peer, const Url& url,
                                                    Worker& worker);

  UdpSocket(Descriptor socket, Worker& worker);

  [[nodiscard]] SocketAddress local() const { return SocketAddress::local_of(socket_.get()); }
  [[nodiscard]] int descriptor() const noexcept { return socket_.get(); }

  /// Asks for as deep a receive queue as this process may have.
  void deepen_queue() const;

  /// Some of the datagrams that have come. They last until the next call.
  std::span<const Datagram> receive();
  /// Whether receive() may have more, for which the worker will not be woken.
  [[nodiscard]] bool may_have_more() const noexcept { return watch_.readable; }

  /// These send what the protocol repeats if it must, so a failure counts as a loss on the way.
  void send(std::span<const std::byte> bytes) const;
  void send_to(std::span<const std::byte> bytes, const sockaddr_in& target, in_addr from) const;

  /// An address whose host has answered a datagram by saying that the port is closed.
  std::optional<sockaddr_in> take_closed_port();

 private:
  Descriptor socket_;
  Watch watch_;
  std::vector<std::byte> buffers_;
  std::vector<Datagram> datagrams_;
};

inline SocketAddress address_of(const sockaddr_in& address) {
  return {reinterpret_cast<const sockaddr*>(&address), sizeof address};
}

}  // namespace framewire::detail::cdi_wire
