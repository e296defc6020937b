#include "signals/tone.hpp"

#include <array>
#include <cmath>
#include <numbers>

#include "framewire/frame_time.hpp"

namespace framewire::detail::tone {

namespace {

constexpr std::uint32_t kSampleRate = 48000;
constexpr std::int64_t kPeriodSamples = 96;
constexpr std::size_t kPairBytes = 6;
using Period = std::array<std::byte, kPeriodSamples * kPairBytes>;

const Period& period() {
  static const Period table = [] {
    Period bytes{};
    auto* next = bytes.data();
    for (int sample = 0; sample < kPeriodSamples; ++sample) {
      for (const int cycles : {2, 1}) {
        const double phase = 2 * std::numbers::pi * cycles * sample / kPeriodSamples;
        const long value = std::lround(0.1 * 0x7f'ffff * std::sin(phase));
        for (const int shift : {16, 8, 0}) *next++ = static_cast<std::byte>(value >> shift);
      }
    }
    return bytes;
  }();
  return table;
}

std::size_t phase_bytes(Timestamp timestamp) {
  const std::int64_t phase = sample_at(timestamp) % kPeriodSamples + kPeriodSamples;
  return static_cast<std::size_t>(phase) * kPairBytes;
}

}  // namespace

AudioFormat format(Rational rate) {
  return {.sample_rate = kSampleRate,
          .channels = 2,
          .sample_format = SampleFormat::s24be,
          .channel_order = "stereo",
          .max_samples = samples_in_frame(rate, kSampleRate, 0) + 1};
}

bool has_format(const AudioFormat& format) noexcept {
  return format.sample_rate == kSampleRate && format.channels == 2 &&
         format.sample_format == SampleFormat::s24be && !format.planar;
}

std::int64_t sample_at(Timestamp timestamp) noexcept {
  return (frame_at({2 * kSampleRate, 1}, timestamp) + 1) / 2;
}

void fill(std::span<std::byte> samples, Timestamp timestamp) noexcept {
  const Period& bytes = period();
  std::size_t at = phase_bytes(timestamp);
  for (std::byte& byte : samples) byte = bytes[at++ % bytes.size()];
}

bool matches(Segment samples, Timestamp timestamp) noexcept {
  const Period& bytes = period();
  std::size_t at = phase_bytes(timestamp);
  for (const std::byte byte : samples) {
    if (byte != bytes[at++ % bytes.size()]) return false;
  }
  return true;
}

}  // namespace framewire::detail::tone
