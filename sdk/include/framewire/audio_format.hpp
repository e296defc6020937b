#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "framewire/export.hpp"
#include "framewire/result.hpp"

namespace framewire {

inline constexpr std::uint32_t kMaxAudioChannels = 64;

/// PCM sample formats: little-endian unless the name ends in `be`. `s24` takes three bytes.
enum class SampleFormat : std::uint8_t { u8, s16, s16be, s24, s24be, s32, s64, f32, f64 };

FRAMEWIRE_API std::string_view to_string(SampleFormat format) noexcept;
FRAMEWIRE_API Result<SampleFormat> parse_sample_format(std::string_view name);
FRAMEWIRE_API std::uint32_t sample_bytes(SampleFormat format) noexcept;

/// PCM audio. A payload holds the same number of samples, one or more, for every channel.
struct FRAMEWIRE_API AudioFormat {
  std::uint32_t sample_rate = 48000;
  std::uint32_t channels = 2;
  SampleFormat sample_format = SampleFormat::s24be;
  /// Whether a payload holds one channel after another, instead of interleaving them.
  bool planar = false;
  /// What the channels mean: an FFmpeg layout ("5.1(side)"), an ST 2110-30 channel order
  /// ("SMPTE2110.(51,ST)"), or nothing.
  std::string channel_order{};
  /// The most samples of one channel that a payload holds. It sizes the pools.
  std::uint32_t max_samples = 4800;

  /// The size of one sample of every channel.
  [[nodiscard]] std::uint64_t sample_frame_bytes() const noexcept {
    return std::uint64_t{channels} * sample_bytes(sample_format);
  }

  friend bool operator==(const AudioFormat&, const AudioFormat&) = default;
};

}  // namespace framewire
