#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <span>

#include "probe/cdi/basics.hpp"
#include "probe/cdi/data_packet.hpp"

namespace framewire::probe::cdi {

/// The most pieces of a payload that one packet gathers, after its header.
inline constexpr std::size_t kMaxFragments = 3;

struct PacketLimits {
  std::size_t packet_bytes = 0;           ///< With the header; more than kMaxHeaderBytes.
  std::size_t fragments = kMaxFragments;  ///< At least 1.
};

/// A packet as a gather list.
struct PacketParts {
  Bytes header{};
  std::array<Bytes, kMaxFragments> fragments{};
  std::size_t fragment_count = 0;
  bool has_sequel = false;  ///< Another packet of the same payload follows.

  [[nodiscard]] std::span<const Bytes> data() const noexcept {
    return std::span(fragments).first(fragment_count);
  }
};

/// Cuts one connection's payloads into packets and numbers them. It copies no payload bytes.
class Packetizer {
 public:
  Packetizer(Protocol protocol, PacketLimits limits) noexcept
      : protocol_(protocol), limits_(limits) {}

  /// Starts the next payload, once done(). Packets end on multiples of `group_bytes` where they
  /// can. The segments and the extra data must stay as they are until done() again.
  /// Returns false, changing nothing, for a payload that is empty or too large for the protocol.
  [[nodiscard]] bool begin(PayloadHeader payload, std::span<const Bytes> segments,
                           std::size_t group_bytes) noexcept;

  [[nodiscard]] bool done() const noexcept { return cursor_.left_bytes == 0; }

  /// The next packet, its header written to `header_buffer`, which holds kMaxHeaderBytes.
  PacketParts next(std::span<std::byte> header_buffer) noexcept;

 private:
  struct Cursor {
    DataHeader header{};
    std::span<const Bytes> segments{};
    std::size_t taken_bytes = 0;  // Of the first segment.
    std::size_t left_bytes = 0;
    std::size_t group_bytes = 1;
  };

  PacketParts advance(Cursor& cursor) const noexcept;
  [[nodiscard]] bool has_enough_sequence_numbers(Cursor cursor) const noexcept;

  Protocol protocol_;
  PacketLimits limits_;
  Cursor cursor_;
  std::uint16_t next_payload_number_ = 0;
};

}  // namespace framewire::probe::cdi
