#include "framewire/timecode.hpp"

#include "base/errors.hpp"
#include "media/format_words.hpp"
#include "media/time_math.hpp"

namespace framewire::detail::st12 {
namespace {

/// How timecode counts at a rate.
struct Counting {
  std::int64_t per_second;
  std::int64_t dropped;  ///< Labels left out at the start of each minute but every tenth.

  [[nodiscard]] std::int64_t per_minute() const { return 60 * per_second - dropped; }
  [[nodiscard]] std::int64_t per_ten_minutes() const { return 10 * per_minute() + dropped; }
  /// Above 30 frames a second a packet counts pairs, and its field mark tells the two apart.
  [[nodiscard]] bool in_pairs() const { return per_second > 30; }
  [[nodiscard]] unsigned field_mark_bit() const { return per_second % 25 == 0 ? 59 : 27; }
};

Result<Counting> counting_of(Rational rate, bool drop_frame) {
  const std::int64_t per_second =
      is_known(rate) ? (std::int64_t{rate.numerator} + rate.denominator / 2) / rate.denominator : 0;
  if (per_second < 1 || per_second > 60) {
    return fail(Errc::unsupported, "timecode counts 1 to 60 frames a second, not {}",
                ratio_text(rate));
  }
  if (drop_frame && rate != Rational{30000, 1001} && rate != Rational{60000, 1001}) {
    return fail(Errc::invalid_argument, "drop-frame timecode is for 29.97 and 59.94, not {}",
                ratio_text(rate));
  }
  return Counting{per_second, drop_frame ? per_second / 15 : 0};
}

Result<Counting> check_label(Rational rate, const Timecode& code, Errc failure) {
  auto counting = counting_of(rate, code.drop_frame);
  FRAMEWIRE_TRY(counting);
  const bool left_out =
      code.minutes % 10 != 0 && code.seconds == 0 && code.frames < counting->dropped;
  if (code.hours > 23 || code.minutes > 59 || code.seconds > 59 ||
      code.frames >= counting->per_second || left_out) {
    return fail(failure, "{} is no timecode at {}", to_string(code), ratio_text(rate));
  }
  return counting;
}

// The 64 bits of ST 12-1 alternate between a digit and a binary group, four bits each. A packet
// holds one such nibble in bits 4 to 7 of each word, and in bit 3 of the first eight its kind.
constexpr std::size_t kPacketWords = 16;
constexpr unsigned kDropFrameBit = 10;
constexpr unsigned kFirstFieldKind = 1;
constexpr unsigned kSecondFieldKind = 2;

/// Two decimal digits: the units at `bit`, and the tens, of `tens_mask`, eight bits further on.
struct Digits {
  unsigned bit;
  unsigned tens_mask;

  [[nodiscard]] std::uint64_t encode(unsigned value) const {
    return std::uint64_t{value % 10 | value / 10 << 8U} << bit;
  }

  /// A units digit above 9 gives a value that no label has.
  [[nodiscard]] std::uint8_t decode(std::uint64_t bits) const {
    const std::uint64_t units = bits >> bit & 0xfU;
    return units > 9 ? 99 : static_cast<std::uint8_t>(units + 10 * (bits >> (bit + 8) & tens_mask));
  }
};

constexpr Digits kFrames{0, 3};
constexpr Digits kSeconds{16, 7};
constexpr Digits kMinutes{32, 7};
constexpr Digits kHours{48, 3};

std::uint64_t bits_of(const Timecode& code, Counting counting) {
  std::uint64_t bits = kFrames.encode(counting.in_pairs() ? code.frames / 2U : code.frames) |
                       kSeconds.encode(code.seconds) | kMinutes.encode(code.minutes) |
                       kHours.encode(code.hours);
  if (code.drop_frame) bits |= std::uint64_t{1} << kDropFrameBit;
  if (counting.in_pairs()) bits |= std::uint64_t{code.frames % 2U} << counting.field_mark_bit();
  for (unsigned group = 0; group < 8; ++group) {
    bits |= std::uint64_t{code.user_bits >> 4 * group & 0xfU} << (8 * group + 4);
  }
  return bits;
}

Timecode label_of(std::uint64_t bits, Counting counting) {
  Timecode code{kHours.decode(bits), kMinutes.decode(bits), kSeconds.decode(bits),
                kFrames.decode(bits), (bits >> kDropFrameBit & 1U) != 0};
  if (counting.in_pairs()) {
    const std::uint64_t second_of_pair = bits >> counting.field_mark_bit() & 1U;
    code.frames = static_cast<std::uint8_t>(2U * code.frames + second_of_pair);
  }
  for (unsigned group = 0; group < 8; ++group) {
    code.user_bits |= static_cast<std::uint32_t>(bits >> (8 * group + 4) & 0xfU) << 4 * group;
  }
  return code;
}

}  // namespace
}  // namespace framewire::detail::st12

namespace framewire {

namespace st12 = detail::st12;

std::string to_string(const Timecode& timecode) {
  return fmt::format("{:02}:{:02}:{:02}{}{:02}", timecode.hours, timecode.minutes, timecode.seconds,
                     timecode.drop_frame ? ';' : ':', timecode.frames);
}

Result<Timecode> timecode_at(Rational rate, std::int64_t frame, bool drop_frame) {
  const auto counting = st12::counting_of(rate, drop_frame);
  FRAMEWIRE_TRY(counting);
  const std::int64_t per_day = 24 * 6 * counting->per_ten_minutes();
  frame = (frame % per_day + per_day) % per_day;
  const std::int64_t short_minutes =
      9 * (frame / counting->per_ten_minutes()) +
      (frame % counting->per_ten_minutes() - counting->dropped) / counting->per_minute();
  const std::int64_t label = frame + short_minutes * counting->dropped;
  const std::int64_t seconds = label / counting->per_second;
  return Timecode{.hours = static_cast<std::uint8_t>(seconds / 3600),
                  .minutes = static_cast<std::uint8_t>(seconds / 60 % 60),
                  .seconds = static_cast<std::uint8_t>(seconds % 60),
                  .frames = static_cast<std::uint8_t>(label % counting->per_second),
                  .drop_frame = drop_frame};
}

Result<std::int64_t> frame_of(Rational rate, const Timecode& timecode) {
  const auto counting = st12::check_label(rate, timecode, Errc::invalid_argument);
  FRAMEWIRE_TRY(counting);
  const std::int64_t minutes = 60 * timecode.hours + timecode.minutes;
  return (60 * minutes + timecode.seconds) * counting->per_second + timecode.frames -
         (minutes - minutes / 10) * counting->dropped;
}

Result<AncillaryPacket> timecode_packet(Rational rate, const Timecode& timecode) {
  const auto counting = st12::check_label(rate, timecode, Errc::invalid_argument);
  FRAMEWIRE_TRY(counting);
  const std::uint64_t bits = st12::bits_of(timecode, *counting);
  const bool second = counting->in_pairs() && timecode.frames % 2 != 0;
  const unsigned kind = second ? st12::kSecondFieldKind : st12::kFirstFieldKind;
  AncillaryPacket packet{.id = kTimecodePacket,
                         .words = std::vector<std::uint16_t>(st12::kPacketWords)};
  for (std::size_t index = 0; index < packet.words.size(); ++index) {
    const std::uint64_t value = (bits >> 4 * index & 0xfU) << 4U | (kind >> index & 1U) << 3U;
    packet.words[index] = with_parity(static_cast<std::uint8_t>(value));
  }
  return packet;
}

Result<Timecode> read_timecode(Rational rate, const AncillaryPacket& packet) {
  if (packet.id != kTimecodePacket || packet.words.size() != st12::kPacketWords) {
    return detail::fail(Errc::malformed, "a packet {:#04x}/{:#04x} of {} words is no timecode",
                        packet.id.did, packet.id.sdid, packet.words.size());
  }
  const auto counting = st12::counting_of(rate, false);
  FRAMEWIRE_TRY(counting);
  std::uint64_t bits = 0;
  for (std::size_t index = 0; index < packet.words.size(); ++index) {
    bits |= (std::uint64_t{packet.words[index]} >> 4U & 0xfU) << 4 * index;
  }
  const Timecode timecode = st12::label_of(bits, *counting);
  FRAMEWIRE_TRY(st12::check_label(rate, timecode, Errc::malformed));
  return timecode;
}

}  // namespace framewire
