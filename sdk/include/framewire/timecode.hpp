#pragma once

#include <cstdint>
#include <string>

#include "framewire/ancillary.hpp"
#include "framewire/export.hpp"
#include "framewire/result.hpp"
#include "framewire/time.hpp"

// SMPTE ST 12 timecode, for rates of up to 60 frames a second.
namespace framewire {

struct Timecode {
  std::uint8_t hours = 0;
  std::uint8_t minutes = 0;
  std::uint8_t seconds = 0;
  std::uint8_t frames = 0;  ///< Counts every frame, so up to 59, although a packet counts pairs.
  bool drop_frame = false;  ///< Only at 29.97 and 59.94.
  std::uint32_t user_bits = 0;  ///< The first binary group is the lowest four bits.

  friend bool operator==(const Timecode&, const Timecode&) = default;
};

/// "10:00:00:00", with a semicolon before the frames for drop-frame.
FRAMEWIRE_API std::string to_string(const Timecode& timecode);

/// The label of the frame that comes `frame` frames after 00:00:00:00. It wraps after 24 hours.
FRAMEWIRE_API Result<Timecode> timecode_at(Rational rate, std::int64_t frame,
                                           bool drop_frame = false);

/// The inverse of timecode_at().
FRAMEWIRE_API Result<std::int64_t> frame_of(Rational rate, const Timecode& timecode);

/// An ST 12-2 packet of vertical interval timecode.
FRAMEWIRE_API Result<AncillaryPacket> timecode_packet(Rational rate, const Timecode& timecode);

/// Reads an ST 12-2 packet of linear or vertical interval timecode.
FRAMEWIRE_API Result<Timecode> read_timecode(Rational rate, const AncillaryPacket& packet);

}  // namespace framewire
