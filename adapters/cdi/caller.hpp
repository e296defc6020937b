#pragma once

#include <memory>

#include "adapters/cdi/settings.hpp"
#include "adapters/cdi/udp_socket.hpp"
#include "connection/host.hpp"
#include "io/background.hpp"

namespace framewire::detail::cdi_wire {

/// What the senders at one port share. All of it outlives them.
struct Lobby {
  const Settings& settings;
  const ConnectionOptions& options;
  ReceiveHost& host;
  Background& background;
  Worker& worker;
  const UdpSocket& socket;
  /// Each data path holds a copy from when it begins to open until it has closed.
  std::shared_ptr<const void> ticket = std::make_shared<char>();
  long connected = 0;

  /// How many data paths are opening, being probed or closing.
  [[nodiscard]] long unconnected_paths() const { return ticket.use_count() - 1 - connected; }
};

/// One sender, known by the address and port that its datagrams come from.
class Caller : Pinned {
 public:
  virtual ~Caller() = default;

  virtual void on_datagram(const Datagram& datagram, Instant now) = 0;
  /// Its host has reported its port closed.
  virtual void on_unreachable() = 0;
  /// Does a bounded amount of work, and returns when there is more.
  virtual Instant step(Instant now) = 0;
  /// Reports its connection down, if it has one. Its data path stays open.
  virtual void leave() = 0;
  /// After leave(): tells the sender, unless it has been told or has sent data since `quiet_since`.
  virtual void say_goodbye(const UdpSocket& socket, Instant quiet_since) = 0;

  [[nodiscard]] virtual bool is_connected() const = 0;
  /// After a step: whether it can be forgotten.
  [[nodiscard]] virtual bool is_gone() const = 0;
};

/// Each returns null unless `first` is what such a sender begins with. It has not been given it.
std::unique_ptr<Caller> make_fabric_caller(Lobby& lobby, const Datagram& first);
std::unique_ptr<Caller> make_udp_caller(Lobby& lobby, const Datagram& first);

/// Nothing tells that a sender has been here before, so each is new.
PeerInfo peer_at(const sockaddr_in& source);

/// The SDK's senders may say nothing for 5 s.
Duration silence_timeout_of(const ConnectionOptions& options);

}  // namespace framewire::detail::cdi_wire
