#pragma once

#include <cstddef>
#include <span>

#include "base/descriptor.hpp"

namespace framewire::detail::cdi_wire {

/// One of the TCP sockets of libfabric's sockets provider, which has no way to set their options.
/// It is found among the process's descriptors, by an endpoint's name. If it is not found, the
/// calls do nothing. It holds the socket open, so it must not outlast the endpoint.
class ProviderSocket {
 public:
  ProviderSocket() = default;
  static ProviderSocket listening_at(std::span<const std::byte> name);
  static ProviderSocket connected_to(std::span<const std::byte> name);

  /// Gives the connections that it accepts a receive buffer that one kernel buffer cannot fill.
  ///
  /// The provider leaves a message's header unread until all of it has come. Its first bytes keep
  /// the kernel buffer that they end, of up to 1 MB, and if that shuts TCP's window the rest of
  /// them never come.
  void deepen_queue() const;
  [[nodiscard]] int queue_bytes() const;

  /// While corked it sends only full segments, and not two small ones for each message.
  void set_corked(bool corked);

 private:
  explicit ProviderSocket(Descriptor socket) : socket_(std::move(socket)) {}

  Descriptor socket_;
  bool is_corked_ = false;
};

}  // namespace framewire::detail::cdi_wire
