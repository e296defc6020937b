#include <optional>

#include "framewire/ancillary.hpp"
#include "media/ancillary/layout.hpp"

// Throughout, `rest` runs from where a packet may start to the end of the payload.
namespace framewire::detail::anc {
namespace {

using Rest = std::span<const std::byte>;

constexpr std::size_t kSmallestPacket = packet_bytes(0);
constexpr std::size_t kMostPackets = (std::size_t{1} << kPacketCount.width) - 1;

std::uint8_t byte_in(Rest rest, std::size_t number) {
  return static_cast<std::uint8_t>(read_field(rest, word(number)));
}

AncillaryId id_in(Rest rest) {
  if (rest.size() < kSmallestPacket) return {};
  return {byte_in(rest, kDid), byte_in(rest, kSdid)};
}

bool parity_holds(Rest rest, std::size_t number) {
  return read_field(rest, word(number)) == with_parity(byte_in(rest, number));
}

bool header_holds(Rest rest) {
  return parity_holds(rest, kDid) && parity_holds(rest, kSdid) && parity_holds(rest, kWordCount);
}

std::size_t stated_bytes(Rest rest) { return packet_bytes(byte_in(rest, kWordCount)); }

std::optional<AncillaryFault> fault_in(Rest rest) {
  if (rest.size() < kSmallestPacket) return AncillaryFault::truncated;
  if (!header_holds(rest)) return AncillaryFault::parity;
  if (rest.size() < stated_bytes(rest)) return AncillaryFault::truncated;
  const std::size_t count = byte_in(rest, kWordCount);
  if (read_field(rest, word(kFirstUserWord + count)) != checksum_of(rest, count)) {
    return AncillaryFault::checksum;
  }
  return std::nullopt;
}

/// Whether a packet's stated length leads to the payload's end, or to what looks like a packet.
bool length_holds(Rest rest) {
  if (!parity_holds(rest, kWordCount) || rest.size() < stated_bytes(rest)) return false;
  const Rest next = rest.subspan(stated_bytes(rest));
  return next.empty() || (next.size() >= kSmallestPacket && header_holds(next));
}

/// What follows a damaged packet. If the damage may be in its length, that is the next sound one.
Rest skip_damage(Rest rest) {
  if (rest.size() < kSmallestPacket) return {};
  if (length_holds(rest)) return rest.subspan(stated_bytes(rest));
  for (rest = rest.subspan(kSmallestPacket); rest.size() >= kSmallestPacket;
       rest = rest.subspan(kAlignmentBytes)) {
    if (!fault_in(rest)) return rest;
  }
  return {};
}

AncillaryPacket read_packet(Rest rest) {
  AncillaryPacket packet{.id = id_in(rest),
                         .words = std::vector<std::uint16_t>(byte_in(rest, kWordCount)),
                         .line = read_field(rest, kLine),
                         .horizontal_offset = read_field(rest, kHorizontalOffset),
                         .color_difference = read_field(rest, kColorDifference) != 0,
                         .has_stream = read_field(rest, kHasStream) != 0,
                         .stream = static_cast<std::uint8_t>(read_field(rest, kStream))};
  for (std::size_t index = 0; index < packet.words.size(); ++index) {
    packet.words[index] = read_field(rest, word(kFirstUserWord + index));
  }
  return packet;
}

}  // namespace
}  // namespace framewire::detail::anc

namespace framewire {

AncillaryData parse_ancillary(std::span<const std::byte> payload) {
  namespace anc = detail::anc;
  if (payload.size() < anc::kHeaderBytes) return {.damage = {{AncillaryFault::truncated}}};
  AncillaryData data{.field = static_cast<AncillaryField>(anc::read_field(payload, anc::kField))};
  const auto found = [&] { return data.packets.size() + data.damage.size(); };

  anc::Rest rest = payload.subspan(anc::kHeaderBytes);
  while (!rest.empty() && found() < anc::kMostPackets) {
    if (const auto fault = anc::fault_in(rest)) {
      data.damage.push_back({*fault, payload.size() - rest.size(), anc::id_in(rest)});
      rest = anc::skip_damage(rest);
    } else {
      data.packets.push_back(anc::read_packet(rest));
      rest = rest.subspan(anc::stated_bytes(rest));
    }
  }
  if (!rest.empty() || found() != anc::read_field(payload, anc::kPacketCount)) {
    data.damage.push_back({AncillaryFault::count});
  }
  return data;
}

}  // namespace framewire
