#include "probe/cdi/control_packet.hpp"

#include <algorithm>

namespace framewire::probe::cdi {
namespace {

constexpr std::size_t kIpBytes = 64;
constexpr std::size_t kStreamNameBytes = 138;
constexpr std::uint32_t kNoStreamIdentifier = 0xFFFFFFFF;  // A field that protocol 2 has dropped.

constexpr std::size_t checksum_offset(Protocol layouts) {
  return layouts == Protocol::v1 ? 249 : 245;
}

constexpr std::size_t datagram_bytes(Protocol layouts, Command command) {
  return checksum_offset(layouts) + 2 + (command == Command::ack ? 6 : 1);
}

// The Internet checksum. Its own field lies at an odd offset, so the usual test that everything
// adds up to zero does not work; the field is left out instead.
std::uint16_t checksum_of(Bytes datagram, Protocol layouts) {
  const std::size_t field = checksum_offset(layouts);
  std::uint32_t sum = 0;
  for (std::size_t index = 0; index < datagram.size(); ++index) {
    if (index == field || index == field + 1) continue;
    sum += std::to_integer<std::uint32_t>(datagram[index]) << (8 * (index % 2));
  }
  while (sum > 0xFFFF) sum = (sum & 0xFFFF) + (sum >> 16);
  return static_cast<std::uint16_t>(~sum);
}

bool is_known(Command command) { return command >= Command::reset && command <= Command::version; }

void put_terminated(FieldWriter& writer, std::string_view text, std::size_t width) {
  writer.put_padded(bytes_of(text.substr(0, width - 1)), width);
}

void put_origin(FieldWriter& writer, const Origin& origin, Protocol layouts) {
  put_terminated(writer, origin.ip, kIpBytes);
  writer.put_padded(origin.gid, origin.gid.size());
  put_terminated(writer, origin.stream_name, kStreamNameBytes);
  if (layouts == Protocol::v1) writer.put(kNoStreamIdentifier);
  writer.put(origin.control_port);
}

Origin take_origin(FieldReader& reader, Protocol layouts) {
  Origin origin;
  origin.ip = terminated_text_of(reader.take(kIpBytes));
  const Bytes gid = reader.take(origin.gid.size());
  std::copy(gid.begin(), gid.end(), origin.gid.begin());
  origin.stream_name = terminated_text_of(reader.take(kStreamNameBytes));
  if (layouts == Protocol::v1) reader.take(sizeof kNoStreamIdentifier);
  origin.control_port = reader.take<std::uint16_t>();
  return origin;
}

}  // namespace

Bytes encode(const ControlPacket& packet, std::span<std::byte, kMaxControlBytes> buffer) noexcept {
  const Protocol layouts = packet.version.layouts();
  FieldWriter writer(buffer);
  writer.put(packet.version.protocol);
  writer.put(packet.version.major);
  writer.put(packet.version.probe);
  writer.put(static_cast<std::uint32_t>(packet.command));
  put_origin(writer, packet.origin, layouts);
  writer.put(packet.number);
  writer.put(std::uint16_t{0});
  if (packet.command == Command::ack) {
    writer.put(static_cast<std::uint32_t>(packet.acked_command));
    writer.put(packet.acked_number);
  } else {
    writer.put(static_cast<std::uint8_t>(packet.wants_ack));
  }
  const Bytes datagram = buffer.first(writer.size());
  FieldWriter(buffer.subspan(checksum_offset(layouts))).put(checksum_of(datagram, layouts));
  return datagram;
}

std::optional<ControlPacket> decode_control(Bytes datagram) {
  if (datagram.size() < datagram_bytes(Protocol::v2, Command::reset)) return std::nullopt;
  FieldReader reader(datagram);
  ControlPacket packet;
  packet.version.protocol = reader.take<std::uint8_t>();
  packet.version.major = reader.take<std::uint8_t>();
  packet.version.probe = reader.take<std::uint8_t>();
  packet.command = static_cast<Command>(reader.take<std::uint32_t>());
  const Protocol layouts = packet.version.layouts();
  if (!is_known(packet.command)) return std::nullopt;
  if (datagram.size() != datagram_bytes(layouts, packet.command)) return std::nullopt;

  packet.origin = take_origin(reader, layouts);
  packet.number = reader.take<std::uint16_t>();
  if (reader.take<std::uint16_t>() != checksum_of(datagram, layouts)) return std::nullopt;
  if (packet.command == Command::ack) {
    packet.acked_command = static_cast<Command>(reader.take<std::uint32_t>());
    packet.acked_number = reader.take<std::uint16_t>();
    if (!is_known(packet.acked_command)) return std::nullopt;
  } else {
    packet.wants_ack = reader.take<std::uint8_t>() != 0;
  }
  return packet;
}

}  // namespace framewire::probe::cdi
