#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "probe/cdi/basics.hpp"
#include "probe/cdi/version.hpp"

namespace framewire::probe::cdi {

inline constexpr std::size_t kMaxControlBytes = 257;

enum class Command : std::uint32_t { reset = 1, ping = 2, connected = 3, ack = 4, version = 5 };

/// A data endpoint's libfabric name, padded with zeros.
using Gid = std::array<std::byte, 32>;

/// What an end says about itself in each of its packets.
struct Origin {
  std::string ip{};  ///< Up to 63 bytes, for the peer's log.
  Gid gid{};
  std::string stream_name{};  ///< Up to 137 bytes.
  std::uint16_t control_port = 0;

  friend bool operator==(const Origin&, const Origin&) = default;
};

/// One UDP datagram of the probe.
struct ControlPacket {
  Version version{};  ///< It also selects the layout.
  Command command = Command::reset;
  Origin origin{};
  std::uint16_t number = 0;
  bool wants_ack = false;                  ///< Unless it is an Ack.
  Command acked_command = Command::reset;  ///< Of an Ack.
  std::uint16_t acked_number = 0;          ///< Of an Ack.

  friend bool operator==(const ControlPacket&, const ControlPacket&) = default;
};

/// Returns the part of `buffer` that holds the datagram.
Bytes encode(const ControlPacket& packet, std::span<std::byte, kMaxControlBytes> buffer) noexcept;

/// Nothing for a wrong length, checksum or command.
std::optional<ControlPacket> decode_control(Bytes datagram);

}  // namespace framewire::probe::cdi
