#include "probe/cdi/data_packet.hpp"

#include <algorithm>

namespace framewire::probe::cdi {
namespace {

constexpr std::byte kProbeFill{0x41};

constexpr std::size_t common_bytes(Protocol protocol) { return protocol == Protocol::v1 ? 4 : 9; }

constexpr std::size_t payload_header_bytes(Protocol protocol) {
  return protocol == Protocol::v1 ? 30 : 38;
}

void put_payload_header(FieldWriter& writer, const PayloadHeader& payload, Protocol protocol) {
  writer.put(payload.total_bytes);
  writer.put(payload.max_latency_us);
  writer.put(payload.ptp_seconds);
  writer.put(payload.ptp_nanoseconds);
  writer.put(payload.user_data);
  writer.put(static_cast<std::uint16_t>(payload.extra.size()));
  if (protocol == Protocol::v2) writer.put(payload.sent_at_utc_us);
  writer.put_padded(payload.extra, payload.extra.size());
}

bool take_payload_header(FieldReader& reader, PayloadHeader& payload, Protocol protocol) {
  if (reader.rest().size() < payload_header_bytes(protocol)) return false;
  payload.total_bytes = reader.take<std::uint32_t>();
  payload.max_latency_us = reader.take<std::uint64_t>();
  payload.ptp_seconds = reader.take<std::uint32_t>();
  payload.ptp_nanoseconds = reader.take<std::uint32_t>();
  payload.user_data = reader.take<std::uint64_t>();
  const std::size_t extra_bytes = reader.take<std::uint16_t>();
  if (protocol == Protocol::v2) payload.sent_at_utc_us = reader.take<std::uint64_t>();
  if (extra_bytes > std::min(kMaxExtraBytes, reader.rest().size())) return false;
  payload.extra = reader.take(extra_bytes);
  return true;
}

}  // namespace

std::size_t encoded_bytes(const DataHeader& header, Protocol protocol) noexcept {
  const std::size_t common = common_bytes(protocol);
  if (header.sequence == 0) {
    return common + payload_header_bytes(protocol) + header.payload.extra.size();
  }
  return header.type == PacketType::data_with_offset ? common + sizeof header.offset_bytes : common;
}

Bytes encode(const DataHeader& header, Protocol protocol, std::span<std::byte> buffer) noexcept {
  FieldWriter writer(buffer);
  writer.put(static_cast<std::uint8_t>(header.type));
  writer.put(header.sequence);
  if (protocol == Protocol::v1) {
    writer.put(static_cast<std::uint8_t>(header.payload_number));
  } else {
    writer.put(header.payload_number);
    writer.put(header.packet_id);
  }
  if (header.sequence == 0) {
    put_payload_header(writer, header.payload, protocol);
  } else if (header.type == PacketType::data_with_offset) {
    writer.put(header.offset_bytes);
  }
  return buffer.first(writer.size());
}

std::optional<DataPacket> decode_data(Bytes message, Protocol protocol) noexcept {
  if (message.size() < common_bytes(protocol)) return std::nullopt;
  FieldReader reader(message);
  DataHeader header;
  header.type = static_cast<PacketType>(reader.take<std::uint8_t>());
  if (header.type > PacketType::keep_alive) return std::nullopt;
  header.sequence = reader.take<std::uint16_t>();
  if (protocol == Protocol::v1) {
    header.payload_number = reader.take<std::uint8_t>();
  } else {
    header.payload_number = reader.take<std::uint16_t>();
    header.packet_id = reader.take<std::uint32_t>();
  }
  if (header.sequence == 0) {
    if (!take_payload_header(reader, header.payload, protocol)) return std::nullopt;
  } else if (header.type == PacketType::data_with_offset) {
    if (reader.rest().size() < sizeof header.offset_bytes) return std::nullopt;
    header.offset_bytes = reader.take<std::uint32_t>();
  }
  return DataPacket{header, reader.rest()};
}

void encode_probe(std::uint16_t index, std::uint64_t sent_at_utc_us, Protocol protocol,
                  std::span<std::byte> message) noexcept {
  const DataHeader header{
      .type = PacketType::probe,
      .sequence = index,
      .packet_id = index,
      .payload = {.total_bytes = kProbePacketBytes, .sent_at_utc_us = sent_at_utc_us}};
  const std::span<std::byte> rest = message.subspan(encode(header, protocol, message).size());
  std::fill(rest.begin(), rest.end(), kProbeFill);
}

}  // namespace framewire::probe::cdi
