#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "probe/cdi/basics.hpp"
#include "probe/cdi/extra_data.hpp"
#include "probe/cdi/version.hpp"

namespace framewire::probe::cdi {

/// The longest header, which is that of a first packet in protocol 2 with a config.
inline constexpr std::size_t kMaxHeaderBytes = 47 + kMaxExtraBytes;

/// The AWS CDI SDK holds a payload's size in a signed 32-bit integer.
inline constexpr std::uint32_t kMaxPayloadBytes = 0x7FFFFFFF;
/// Sequence numbers must not wrap.
inline constexpr std::uint32_t kMaxPacketsPerPayload = 65536;

/// A data path is proved by exactly this many packets of this size, a message prefix included.
inline constexpr std::uint16_t kProbePackets = 1000;
inline constexpr std::size_t kProbePacketBytes = 1024;

enum class PacketType : std::uint8_t { data, data_with_offset, probe, keep_alive };

/// What the first packet says about its payload.
struct PayloadHeader {
  std::uint32_t total_bytes = 0;
  std::uint64_t max_latency_us = 0;  ///< 0 for none.
  std::uint32_t ptp_seconds = 0;
  std::uint32_t ptp_nanoseconds = 0;
  std::uint64_t user_data = 0;
  std::uint64_t sent_at_utc_us = 0;  ///< Protocol 2 only.
  Bytes extra{};                     ///< Up to kMaxExtraBytes.
};

struct DataHeader {
  PacketType type = PacketType::data;
  std::uint16_t sequence = 0;
  std::uint16_t payload_number = 0;  ///< Protocol 1 carries its low byte.
  std::uint32_t packet_id = 0;       ///< Protocol 2 only.
  PayloadHeader payload{};           ///< If `sequence` is 0.
  std::uint32_t offset_bytes = 0;    ///< Otherwise, if the type has one.
};

/// It refers to the message that it was decoded from.
struct DataPacket {
  DataHeader header{};
  Bytes data{};
};

[[nodiscard]] std::size_t encoded_bytes(const DataHeader& header, Protocol protocol) noexcept;

/// Returns the part of `buffer` that holds the header. There must be room for encoded_bytes().
Bytes encode(const DataHeader& header, Protocol protocol, std::span<std::byte> buffer) noexcept;

/// Nothing for an unknown type, or a header that is cut short or has too much extra data.
std::optional<DataPacket> decode_data(Bytes message, Protocol protocol) noexcept;

/// Fills all of `message`, which has kProbePacketBytes, with one probe packet.
void encode_probe(std::uint16_t index, std::uint64_t sent_at_utc_us, Protocol protocol,
                  std::span<std::byte> message) noexcept;

}  // namespace framewire::probe::cdi
