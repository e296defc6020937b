#include "framewire/ancillary.hpp"

#include <algorithm>
#include <optional>
#include <utility>
#include <vector>

#include "cdi_avm_payloads_api.h"
#include "common/boundary.hpp"
#include "framewire/payload.hpp"

namespace framewire::detail::cdi_api {
namespace {

constexpr std::size_t kAncillaryHeaderBytes = 4;

/// A word of position, then the identifiers, count, user words and checksum in 10 bits each.
constexpr std::size_t ancillary_packet_bytes(std::size_t user_words) {
  return 4 + ((user_words + 4) * 10 + 31) / 32 * 4;
}

AncillaryPacket from_c(const CdiAvmAncillaryDataPacket& given) {
  AncillaryPacket packet{.id = {given.did, given.sdid},
                         .words = std::vector<std::uint16_t>(given.data_count),
                         .line = static_cast<std::uint16_t>(given.line_number),
                         .horizontal_offset = static_cast<std::uint16_t>(given.horizontal_offset),
                         .color_difference = given.is_color_difference_channel,
                         .has_stream = given.is_valid_source_stream_number,
                         .stream = static_cast<std::uint8_t>(given.source_stream_number)};
  std::transform(given.user_data, given.user_data + given.data_count, packet.words.begin(),
                 with_parity);
  return packet;
}

CdiAvmAncillaryDataPacket to_c(const AncillaryPacket& packet) {
  CdiAvmAncillaryDataPacket made{};
  made.is_color_difference_channel = packet.color_difference;
  made.line_number = packet.line & 0x7ffU;
  made.horizontal_offset = packet.horizontal_offset & 0xfffU;
  made.is_valid_source_stream_number = packet.has_stream;
  made.source_stream_number = packet.stream & 0x7fU;
  made.did = packet.id.did;
  made.sdid = packet.id.sdid;
  for (const std::uint16_t word : packet.words)
    made.user_data[made.data_count++] = static_cast<std::uint8_t>(word);
  return made;
}

struct Unpacked {
  CdiAvmAncillaryDataPacket packet;
  std::optional<AncillaryFault> fault;
};

/// Puts the sound packets and the damaged ones back in order; nothing if they do not fill the
/// payload end to end.
std::optional<std::vector<Unpacked>> in_order(const AncillaryData& data, Segment payload) {
  std::vector<Unpacked> all;
  auto sound = data.packets.begin();
  auto damaged = data.damage.begin();
  std::size_t offset = kAncillaryHeaderBytes;
  while (offset + ancillary_packet_bytes(0) <= payload.size()) {
    if (damaged != data.damage.end() && damaged->offset_bytes == offset) {
      all.push_back({to_c({.id = damaged->id}), damaged->fault});
      ++damaged;
    } else if (sound != data.packets.end()) {
      all.push_back({to_c(*sound++), std::nullopt});
    } else {
      return std::nullopt;
    }
    // The count is in bits 54 to 61 of a packet.
    const auto count =
        static_cast<std::uint8_t>(payload[offset + 6] << 6 | payload[offset + 7] >> 2);
    all.back().packet.packet_offset = static_cast<int>(offset);
    all.back().packet.packet_size = static_cast<int>(ancillary_packet_bytes(count));
    offset += ancillary_packet_bytes(count);
  }
  const bool is_whole =
      offset == payload.size() && sound == data.packets.end() && damaged == data.damage.end();
  return is_whole ? std::optional(std::move(all)) : std::nullopt;
}

bool lacks_user_parity(const AncillaryPacket& packet) {
  return std::any_of(packet.words.begin(), packet.words.end(), [](std::uint16_t word) {
    return word != with_parity(static_cast<std::uint8_t>(word));
  });
}

CdiReturnStatus unpack(Segment payload, CdiAvmUnpacketizeAncCallback* consume, void* context) {
  const AncillaryData data = parse_ancillary(payload);
  const auto packets = in_order(data, payload);
  if (!packets) return kCdiStatusInvalidPayload;
  const auto field = static_cast<CdiFieldKind>(data.field);
  bool any_parity = std::any_of(data.packets.begin(), data.packets.end(), lacks_user_parity);
  bool any_checksum = false;
  for (const auto& [packet, fault] : *packets) {
    consume(context, field, &packet, fault == AncillaryFault::parity,
            fault == AncillaryFault::checksum);
    any_parity = any_parity || fault == AncillaryFault::parity;
    any_checksum = any_checksum || fault == AncillaryFault::checksum;
  }
  consume(context, field, nullptr, any_parity, any_checksum);
  return any_parity || any_checksum ? kCdiStatusRxPayloadError : kCdiStatusOk;
}

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

int CdiAvmGetAncillaryDataPayloadSize(uint16_t packets, uint8_t word_counts[]) {
  std::size_t bytes = api::kAncillaryHeaderBytes;
  for (const uint8_t words : std::span(word_counts, packets))
    bytes += api::ancillary_packet_bytes(words);
  return static_cast<int>(bytes);
}

CdiReturnStatus CdiAvmPacketizeAncillaryData(CdiAvmPacketizeAncCallback* produce,
                                             CdiFieldKind field, void* context, char* buffer,
                                             int* bytes) {
  if (bytes == nullptr) return kCdiStatusInvalidParameter;
  const int room = std::exchange(*bytes, 0);
  if (produce == nullptr || buffer == nullptr || room < 0) return kCdiStatusInvalidParameter;
  return api::guarded([&] {
    const auto payload = std::as_writable_bytes(std::span(buffer, static_cast<std::size_t>(room)));
    framewire::AncillaryData data{.field = static_cast<framewire::AncillaryField>(field)};
    for (std::size_t needed = api::kAncillaryHeaderBytes; needed <= payload.size();) {
      const CdiAvmAncillaryDataPacket* const packet = produce(context);
      if (packet == nullptr) {
        const auto packed = pack_ancillary(data, payload);
        if (!packed) return api::refuse(packed.error());
        *bytes = static_cast<int>(*packed);
        return kCdiStatusOk;
      }
      data.packets.push_back(api::from_c(*packet));
      needed += api::ancillary_packet_bytes(packet->data_count);
    }
    return kCdiStatusBufferOverflow;
  });
}

CdiReturnStatus CdiAvmUnpacketizeAncillaryData(const CdiSgList* list,
                                               CdiAvmUnpacketizeAncCallback* consume,
                                               void* context) {
  if (list == nullptr || consume == nullptr) return kCdiStatusInvalidParameter;
  if (list->total_data_size <= 0) return kCdiStatusInvalidPayload;
  return api::guarded([&] {
    std::vector<std::byte> payload(static_cast<std::size_t>(list->total_data_size));
    const int bytes = CdiCoreGather(list, 0, payload.data(), list->total_data_size);
    if (bytes != list->total_data_size) return kCdiStatusInvalidSgl;
    return api::unpack(payload, consume, context);
  });
}
