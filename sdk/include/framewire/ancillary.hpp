#pragma once

#include <bit>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "framewire/export.hpp"
#include "framewire/result.hpp"

// SMPTE ST 291 packets, laid out as in RFC 8331 behind the first word that AWS CDI gives them.
namespace framewire {

/// A packet's data identifier and secondary data identifier.
struct AncillaryId {
  std::uint8_t did = 0;
  std::uint8_t sdid = 0;

  friend bool operator==(AncillaryId, AncillaryId) = default;
};

inline constexpr AncillaryId kPayloadIdPacket{0x41, 0x01};      ///< ST 352
inline constexpr AncillaryId kAfdPacket{0x41, 0x05};            ///< ST 2016-3
inline constexpr AncillaryId kScte104Packet{0x41, 0x07};        ///< ST 2010
inline constexpr AncillaryId kVbiDataPacket{0x41, 0x08};        ///< ST 2031
inline constexpr AncillaryId kTeletextPacket{0x43, 0x02};       ///< OP-47
inline constexpr AncillaryId kTeletextMultiPacket{0x43, 0x03};  ///< OP-47
inline constexpr AncillaryId kTimecodePacket{0x60, 0x60};       ///< ST 12-2
inline constexpr AncillaryId kCea708Packet{0x61, 0x01};         ///< ST 334-1
inline constexpr AncillaryId kCea608Packet{0x61, 0x02};         ///< ST 334-1

/// "CEA-708 captions" and so on for the identifiers above, or else "unknown".
FRAMEWIRE_API std::string_view to_string(AncillaryId id) noexcept;

/// The 10-bit word that carries a byte: bit 8 is its even parity, and bit 9 the inverse.
constexpr std::uint16_t with_parity(std::uint8_t value) noexcept {
  return static_cast<std::uint16_t>(value | (std::popcount(value) % 2 != 0 ? 0x100 : 0x200));
}

struct AncillaryPacket {
  AncillaryId id{};
  /// Up to 255 user words. All ten bits are kept, since not every kind of packet uses parity.
  std::vector<std::uint16_t> words{};
  std::uint16_t line = 0x7ff;               ///< 11 bits; all ones mean no particular line.
  std::uint16_t horizontal_offset = 0xfff;  ///< 12 bits; all ones mean no particular place.
  bool color_difference = false;            ///< In the chroma channel rather than the luma.
  bool has_stream = false;
  std::uint8_t stream = 0;  ///< 7 bits: which data stream of a multi-link interface.

  friend bool operator==(const AncillaryPacket&, const AncillaryPacket&) = default;
};

enum class AncillaryField : std::uint8_t { progressive = 0, invalid = 1, first = 2, second = 3 };

enum class AncillaryFault : std::uint8_t {
  parity,     ///< In a packet's identifiers or word count.
  checksum,   ///< A packet's words do not add up.
  truncated,  ///< The payload ends inside a packet or its own header.
  count,      ///< The payload does not hold as many packets as its header says.
};

FRAMEWIRE_API std::string_view to_string(AncillaryFault fault) noexcept;

struct AncillaryDamage {
  AncillaryFault fault{};
  std::uint64_t offset_bytes = 0;  ///< Where the packet starts.
  AncillaryId id{};                ///< As read, so possibly wrong.

  friend bool operator==(const AncillaryDamage&, const AncillaryDamage&) = default;
};

/// What one payload holds.
struct AncillaryData {
  AncillaryField field = AncillaryField::progressive;
  std::vector<AncillaryPacket> packets{};  ///< The sound ones, in order.
  std::vector<AncillaryDamage> damage{};   ///< What parsing left out. Packing ignores it.
};

/// Takes any bytes. Damage is reported, and the packets before and after it are kept.
FRAMEWIRE_API AncillaryData parse_ancillary(std::span<const std::byte> payload);

/// The size that pack_ancillary() needs.
FRAMEWIRE_API std::uint64_t packed_bytes(const AncillaryData& data) noexcept;

/// Writes a payload, with parity and checksums, and returns its size. Success allocates nothing.
FRAMEWIRE_API Result<std::uint64_t> pack_ancillary(const AncillaryData& data,
                                                   std::span<std::byte> payload);

}  // namespace framewire
