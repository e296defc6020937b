#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

// Where the fields of a payload and of a packet lie. Both are big-endian streams of bits.
namespace framewire::detail::anc {

struct BitField {
  std::size_t offset;
  std::size_t width;
};

inline constexpr std::size_t kHeaderBytes = 4;
inline constexpr BitField kPacketCount{0, 16};
inline constexpr BitField kField{16, 2};

inline constexpr BitField kColorDifference{0, 1};
inline constexpr BitField kLine{1, 11};
inline constexpr BitField kHorizontalOffset{12, 12};
inline constexpr BitField kHasStream{24, 1};
inline constexpr BitField kStream{25, 7};

// A packet's 10-bit words, by their number. The checksum follows the user words.
inline constexpr std::size_t kDid = 0;
inline constexpr std::size_t kSdid = 1;
inline constexpr std::size_t kWordCount = 2;
inline constexpr std::size_t kFirstUserWord = 3;

constexpr BitField word(std::size_t number) { return {32 + 10 * number, 10}; }

/// Packets end on a boundary of this many bytes.
inline constexpr std::size_t kAlignmentBytes = 4;

constexpr std::size_t packet_bytes(std::size_t user_words) {
  return (word(kFirstUserWord + user_words + 1).offset + 31) / 32 * kAlignmentBytes;
}

/// How far a field's last bit is from the end of its last byte.
constexpr std::size_t trailing_bits(BitField field) {
  return (8 - (field.offset + field.width) % 8) % 8;
}

constexpr std::uint16_t read_field(std::span<const std::byte> bytes, BitField field) {
  unsigned bits = 0;
  for (std::size_t index = field.offset / 8; index * 8 < field.offset + field.width; ++index) {
    bits = bits << 8U | std::to_integer<unsigned>(bytes[index]);
  }
  return static_cast<std::uint16_t>(bits >> trailing_bits(field) & ((1U << field.width) - 1));
}

/// The field must be zero so far, and the value must fit it.
constexpr void write_field(std::span<std::byte> bytes, BitField field, std::size_t value) {
  value <<= trailing_bits(field);
  for (std::size_t index = (field.offset + field.width - 1) / 8; value != 0; value >>= 8U) {
    bytes[index--] |= static_cast<std::byte>(value);
  }
}

/// The 9-bit sum of the words before the checksum, with the inverse of its top bit above it.
constexpr std::uint16_t checksum_of(std::span<const std::byte> packet, std::size_t user_words) {
  unsigned sum = 0;
  for (std::size_t number = 0; number < kFirstUserWord + user_words; ++number) {
    sum += read_field(packet, word(number));
  }
  return static_cast<std::uint16_t>((sum & 0x1ffU) | (~sum & 0x100U) << 1U);
}

}  // namespace framewire::detail::anc
