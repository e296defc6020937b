#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <variant>

#include "framewire/audio_format.hpp"
#include "framewire/export.hpp"
#include "framewire/result.hpp"
#include "framewire/time.hpp"
#include "framewire/video_format.hpp"

namespace framewire {

/// Bytes whose meaning the application knows. A payload may be empty.
struct RawFormat {
  std::uint64_t max_bytes = 0;

  friend bool operator==(const RawFormat&, const RawFormat&) = default;
};

/// SMPTE ST 291 packets in the form of RFC 8331. A payload covers one frame or field.
struct AncillaryFormat {
  Rational rate{};  ///< Payloads a second; 0 when it is unknown.
  std::uint64_t max_bytes = 65536;

  friend bool operator==(const AncillaryFormat&, const AncillaryFormat&) = default;
};

/// Coded media, such as JPEG XS. A payload is one access unit, of any size up to `max_bytes`.
struct CompressedFormat {
  std::string media_type{};  ///< With its parameters: "video/jxsv; width=1920; height=1080".
  Rational rate{};           ///< Payloads a second; 0 when it is unknown.
  std::uint64_t max_bytes = 0;

  friend bool operator==(const CompressedFormat&, const CompressedFormat&) = default;
};

/// What a stream carries. Later releases may add kinds, so give a visitor a catch-all.
using Format = std::variant<RawFormat, VideoFormat, AudioFormat, AncillaryFormat, CompressedFormat>;

/// One line of text that parse_format() reads back to an equal format.
FRAMEWIRE_API std::string to_string(const Format& format);

/// Reads and validates a format of any kind.
FRAMEWIRE_API Result<Format> parse_format(std::string_view text);

/// Says which field, if any, is out of range.
FRAMEWIRE_API Result<void> validate(const Format& format);

/// The largest payload of a valid format.
FRAMEWIRE_API std::uint64_t max_payload_bytes(const Format& format) noexcept;

/// Refuses a size that contradicts the format, naming both sizes. Success allocates nothing.
FRAMEWIRE_API Result<void> check_payload_size(const Format& format, std::uint64_t bytes);

}  // namespace framewire
