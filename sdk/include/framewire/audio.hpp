#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "framewire/audio_format.hpp"
#include "framewire/export.hpp"
#include "framewire/result.hpp"

namespace framewire {

/// Converts a payload's sample format and interleaving, and returns the bytes written. It takes
/// `to.channels` channels, from `first_channel` on. The rates must be equal, and the two buffers
/// apart. Narrowing rounds to nearest and clips, without dither. Success allocates nothing.
FRAMEWIRE_API Result<std::uint64_t> convert_audio(std::span<const std::byte> source,
                                                  const AudioFormat& from,
                                                  std::span<std::byte> target,
                                                  const AudioFormat& to,
                                                  std::uint32_t first_channel = 0);

/// Neighbouring channels that belong together, as in SMPTE ST 2110-30.
struct ChannelGroup {
  std::string symbol{};  ///< M, DM, ST, LtRt, 51, 71, 222, SGRP, or U01 to U64 for undefined.
  std::uint32_t first_channel = 0;
  std::uint32_t channels = 0;

  friend bool operator==(const ChannelGroup&, const ChannelGroup&) = default;
};

/// The groups of a format's `channel_order`. They cover every channel: those that it does not name,
/// or names by an FFmpeg layout that no group equals, form an undefined one.
FRAMEWIRE_API Result<std::vector<ChannelGroup>> channel_groups(const AudioFormat& format);

/// "SMPTE2110.(51,ST)".
FRAMEWIRE_API std::string channel_order(std::span<const ChannelGroup> groups);

}  // namespace framewire
