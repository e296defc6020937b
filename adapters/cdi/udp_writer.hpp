#pragma once

#include <sys/socket.h>

#include <array>
#include <cstdint>

#include "adapters/cdi/packet_link.hpp"
#include "adapters/cdi/udp_socket.hpp"

namespace framewire::detail::cdi_wire {

/// The SDK's SOCKET adapter: a packet is a datagram. Nothing tells a sender to slow down, so it
/// sends short bursts at a set rate.
class UdpWriter final : public PacketWriter {
 public:
  static constexpr std::size_t kPacketBytes = 1458;

  /// The socket is connected, and outlives it.
  UdpWriter(const UdpSocket& socket, std::uint64_t megabits_per_second)
      : socket_(socket), megabits_per_second_(megabits_per_second) {}

  [[nodiscard]] wire::PacketLimits limits() const override { return {kPacketBytes}; }
  std::span<std::byte> header_room() override;
  std::size_t queue(const wire::PacketParts& packet) override;
  Result<void> poll(Instant now) override;
  [[nodiscard]] Instant next_poll(Instant now) const override;

 private:
  // A third of what a receiver's socket holds by default.
  static constexpr std::size_t kBurstPackets = 32;

  struct Slot {
    std::array<std::byte, wire::kMaxHeaderBytes> header;
    std::array<iovec, 1 + wire::kMaxFragments> pieces;
    std::size_t piece_count;
  };

  const UdpSocket& socket_;
  std::uint64_t megabits_per_second_;
  std::array<Slot, kBurstPackets> slots_{};
  Instant next_burst_;
};

}  // namespace framewire::detail::cdi_wire
