#include "probe/cdi/packetizer.hpp"

#include <algorithm>

namespace framewire::probe::cdi {

bool Packetizer::begin(PayloadHeader payload, std::span<const Bytes> segments,
                       std::size_t group_bytes) noexcept {
  std::size_t total_bytes = 0;
  for (const Bytes segment : segments) total_bytes += segment.size();
  if (total_bytes == 0 || total_bytes > kMaxPayloadBytes) return false;

  payload.total_bytes = static_cast<std::uint32_t>(total_bytes);
  const Cursor start{.header = {.payload_number = next_payload_number_,
                                .packet_id = cursor_.header.packet_id,
                                .payload = payload},
                     .segments = segments,
                     .left_bytes = total_bytes,
                     .group_bytes = std::max<std::size_t>(group_bytes, 1)};
  if (!has_enough_sequence_numbers(start)) return false;
  cursor_ = start;
  ++next_payload_number_;
  return true;
}

PacketParts Packetizer::next(std::span<std::byte> header_buffer) noexcept {
  const Bytes header = encode(cursor_.header, protocol_, header_buffer);
  PacketParts parts = advance(cursor_);
  parts.header = header;
  parts.has_sequel = !done();
  return parts;
}

PacketParts Packetizer::advance(Cursor& cursor) const noexcept {
  std::size_t room = limits_.packet_bytes - encoded_bytes(cursor.header, protocol_);
  if (cursor.group_bytes <= room) room -= room % cursor.group_bytes;

  PacketParts parts;
  while (room > 0 && cursor.left_bytes > 0 && parts.fragment_count < limits_.fragments) {
    const Bytes rest = cursor.segments.front().subspan(cursor.taken_bytes);
    const Bytes fragment = rest.first(std::min(room, rest.size()));
    if (!fragment.empty()) parts.fragments[parts.fragment_count++] = fragment;
    room -= fragment.size();
    cursor.left_bytes -= fragment.size();
    cursor.taken_bytes += fragment.size();
    cursor.header.offset_bytes += static_cast<std::uint32_t>(fragment.size());
    if (fragment.size() == rest.size()) {
      cursor.segments = cursor.segments.subspan(1);
      cursor.taken_bytes = 0;
    }
  }
  cursor.header.type = PacketType::data_with_offset;
  ++cursor.header.sequence;
  ++cursor.header.packet_id;
  return parts;
}

bool Packetizer::has_enough_sequence_numbers(Cursor cursor) const noexcept {
  // A packet that does not end a segment is about half full at the least, the first apart. That
  // settles all but enormous payloads without walking through them.
  const std::size_t least_bytes = limits_.packet_bytes / 3;
  if (1 + cursor.segments.size() + cursor.left_bytes / least_bytes <= kMaxPacketsPerPayload) {
    return true;
  }
  for (std::uint32_t count = 0; count < kMaxPacketsPerPayload && cursor.left_bytes > 0; ++count) {
    advance(cursor);
  }
  return cursor.left_bytes == 0;
}

}  // namespace framewire::probe::cdi
