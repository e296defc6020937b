#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "framewire/export.hpp"
#include "framewire/format.hpp"
#include "framewire/metadata.hpp"
#include "framewire/result.hpp"

/// How AWS CDI's notions appear in a Sender or Receiver with a cdi:// URL. They are plain
/// attributes and metadata, so they cross every other adapter unchanged.
///
///   RAW connection     One RawFormat stream without kStreamIdAttribute. It arrives as "raw".
///   AVM stream         Any other stream. It arrives as "stream-ID", with kStreamIdAttribute and,
///                      once it has had a config, kUriAttribute and kConfigAttribute.
///   config             Made from the format (profile 01.00) unless the attributes give one. A
///                      RawFormat stream has only the one that they give. A stream arrives as
///                      RawFormat if its config is missing, is not a baseline profile, or
///                      contradicts the size of its payloads.
///   user data          The payload's metadata: see PayloadInfo.
///   maximum latency    SendOptions::deadline.
///   origination time   SendOptions::timestamp.
namespace framewire::cdi {

/// An AVM stream's identifier, from 0 to 65535 in decimal. Streams without one take the lowest
/// that is free, from 0.
inline constexpr std::string_view kStreamIdAttribute = "cdi.stream_id";
/// Config::uri and Config::data. Together they win over the format.
inline constexpr std::string_view kUriAttribute = "cdi.uri";
inline constexpr std::string_view kConfigAttribute = "cdi.config";
/// Baseline::language, of a config that is made from the format or has arrived.
inline constexpr std::string_view kLanguageAttribute = "language";

/// What an AVM stream says about its payloads.
struct Config {
  std::string uri{};   ///< Up to 256 bytes.
  std::string data{};  ///< Up to 1024 bytes of any value.

  friend bool operator==(const Config&, const Config&) = default;
};

enum class Profile : std::uint8_t { v01_00, v02_00 };

/// Video, audio or ancillary data as CDI's baseline profiles describe it.
struct Baseline {
  Format format{};
  std::string language{};  ///< Of audio: up to three letters, or none.
  Profile profile = Profile::v01_00;

  friend bool operator==(const Baseline&, const Baseline&) = default;
};

/// Errc::unsupported says what the profiles lack, and what they have in its place.
FRAMEWIRE_API Result<Config> to_config(const Baseline& baseline);

/// Errc::unsupported for another URI or profile version, and Errc::malformed for a wrong item.
/// The format of a partial frame is that of its rectangle.
FRAMEWIRE_API Result<Baseline> to_baseline(const Config& config);

/// What to convert to: the closest format that to_config() takes, which may be `format` itself.
/// Video whose bottom field is first must move up by one line to have its top field first.
FRAMEWIRE_API Result<Format> nearest_format(const Format& format);

/// What CDI carries beside a payload. As metadata it is the user data in eight little-endian
/// bytes, and with `without_config` a ninth and last byte of 1. Of other metadata the first eight
/// bytes are sent, and missing ones as 0.
struct PayloadInfo {
  std::uint64_t user_data = 0;
  /// This AVM payload travels without its stream's config, which otherwise goes with each one.
  bool without_config = false;

  friend bool operator==(const PayloadInfo&, const PayloadInfo&) = default;
};

FRAMEWIRE_API Metadata to_metadata(const PayloadInfo& info) noexcept;
FRAMEWIRE_API PayloadInfo to_payload_info(std::span<const std::byte> metadata) noexcept;

}  // namespace framewire::cdi
