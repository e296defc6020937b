#include <algorithm>

#include "base/errors.hpp"
#include "framewire/ancillary.hpp"
#include "media/ancillary/layout.hpp"

namespace framewire::detail::anc {
namespace {

Result<void> check_fits(std::string_view what, std::size_t value, std::size_t bits) {
  if (value >> bits == 0) return {};
  return fail(Errc::invalid_argument, "{} is {}, and can be {} at most", what, value,
              (1U << bits) - 1);
}

Result<void> check_packet(const AncillaryPacket& packet) {
  FRAMEWIRE_TRY(check_fits("an ancillary packet's line", packet.line, kLine.width));
  FRAMEWIRE_TRY(check_fits("an ancillary packet's horizontal offset", packet.horizontal_offset,
                           kHorizontalOffset.width));
  FRAMEWIRE_TRY(check_fits("an ancillary packet's stream", packet.stream, kStream.width));
  FRAMEWIRE_TRY(check_fits("an ancillary packet's word count", packet.words.size(), 8));
  for (const std::uint16_t value : packet.words) {
    FRAMEWIRE_TRY(check_fits("an ancillary packet's user word", value, 10));
  }
  return {};
}

void write_packet(const AncillaryPacket& packet, std::span<std::byte> bytes) {
  const std::size_t count = packet.words.size();
  write_field(bytes, kColorDifference, packet.color_difference ? 1 : 0);
  write_field(bytes, kLine, packet.line);
  write_field(bytes, kHorizontalOffset, packet.horizontal_offset);
  write_field(bytes, kHasStream, packet.has_stream ? 1 : 0);
  write_field(bytes, kStream, packet.stream);
  write_field(bytes, word(kDid), with_parity(packet.id.did));
  write_field(bytes, word(kSdid), with_parity(packet.id.sdid));
  write_field(bytes, word(kWordCount), with_parity(static_cast<std::uint8_t>(count)));
  for (std::size_t index = 0; index < count; ++index) {
    write_field(bytes, word(kFirstUserWord + index), packet.words[index]);
  }
  write_field(bytes, word(kFirstUserWord + count), checksum_of(bytes, count));
}

}  // namespace
}  // namespace framewire::detail::anc

namespace framewire {

std::uint64_t packed_bytes(const AncillaryData& data) noexcept {
  std::uint64_t bytes = detail::anc::kHeaderBytes;
  for (const AncillaryPacket& packet : data.packets) {
    bytes += detail::anc::packet_bytes(packet.words.size());
  }
  return bytes;
}

Result<std::uint64_t> pack_ancillary(const AncillaryData& data, std::span<std::byte> payload) {
  namespace anc = detail::anc;
  const auto field = static_cast<std::size_t>(data.field);
  FRAMEWIRE_TRY(anc::check_fits("the ancillary field", field, anc::kField.width));
  FRAMEWIRE_TRY(anc::check_fits("the number of ancillary packets", data.packets.size(),
                                anc::kPacketCount.width));
  for (const AncillaryPacket& packet : data.packets) FRAMEWIRE_TRY(anc::check_packet(packet));
  const std::uint64_t bytes = packed_bytes(data);
  if (bytes > payload.size()) {
    return detail::fail(Errc::invalid_argument,
                        "the ancillary data takes {} bytes, but there are only {}", bytes,
                        payload.size());
  }

  std::fill_n(payload.begin(), bytes, std::byte{0});
  anc::write_field(payload, anc::kPacketCount, data.packets.size());
  anc::write_field(payload, anc::kField, field);
  std::span<std::byte> rest = payload.subspan(anc::kHeaderBytes);
  for (const AncillaryPacket& packet : data.packets) {
    anc::write_packet(packet, rest);
    rest = rest.subspan(anc::packet_bytes(packet.words.size()));
  }
  return bytes;
}

}  // namespace framewire
