#pragma once

#include <cstdint>
#include <utility>
#include <variant>

#include "framewire/format.hpp"
#include "framewire/time.hpp"

// What cdi_test puts beside a payload's bytes.
namespace framewire::cdi_test {

struct UserData {
  std::uint8_t connection = 0;  ///< Its position on the sender's command line.
  std::uint8_t index = 0;       ///< The payload's in its stream, modulo 256.
  std::uint16_t stream_id = 0;
  std::uint32_t period = 0;  ///< Equals the index until the sender falls behind.

  static UserData unpack(std::uint64_t bits) {
    return {static_cast<std::uint8_t>(bits), static_cast<std::uint8_t>(bits >> 8U),
            static_cast<std::uint16_t>(bits >> 16U), static_cast<std::uint32_t>(bits >> 32U)};
  }

  [[nodiscard]] std::uint64_t pack() const {
    return std::uint64_t{period} << 32U | std::uint64_t{stream_id} << 16U |
           std::uint64_t{index} << 8U | connection;
  }
};

/// How cdi_test stamps its payloads.
enum class StampRule : std::uint8_t {
  /// Since March 2024: it rounds only once, and downwards, and for audio counts the samples sent.
  exact,
  /// Releases 1.0.0 to 3.0.2: it multiplies a period of whole nanoseconds, and for audio rounds
  /// that to a sample of whole nanoseconds.
  drifting,
};

/// How far a stream's timestamps lie from its first, which a receiver compares to the nanosecond.
class StreamClock {
 public:
  StreamClock(Rational rate, const Format& format, StampRule rule)
      : rate_(rate), is_exact_(rule == StampRule::exact) {
    const auto* const audio = std::get_if<AudioFormat>(&format);
    if (audio == nullptr) return;
    sample_ns_ = kSecondNs / audio->sample_rate;
    if (!is_exact_) return;
    rate_ = {audio->sample_rate, 1};
    sample_frame_bytes_ = audio->sample_frame_bytes();
  }

  [[nodiscard]] bool counts_samples() const { return sample_frame_bytes_ != 0; }

  /// The offset of the next payload, which has `bytes` and goes in that period. It wraps.
  std::uint64_t next_offset_ns(std::uint64_t period, std::uint64_t bytes) {
    if (!is_exact_) {
      const std::uint64_t offset_ns = period * ticks_to_ns(1);
      if (sample_ns_ == 0) return offset_ns;
      return (offset_ns + sample_ns_ / 2 + 1) / sample_ns_ * sample_ns_;
    }
    if (!counts_samples()) return ticks_to_ns(period);
    return ticks_to_ns(std::exchange(samples_, samples_ + bytes / sample_frame_bytes_));
  }

 private:
  static constexpr std::uint64_t kSecondNs = 1'000'000'000;

  [[nodiscard]] std::uint64_t ticks_to_ns(std::uint64_t ticks) const {
    __extension__ using Wide = unsigned __int128;
    return static_cast<std::uint64_t>(Wide{ticks} * kSecondNs * rate_.denominator /
                                      rate_.numerator);
  }

  Rational rate_;
  bool is_exact_;
  std::uint64_t sample_ns_ = 0;
  std::uint64_t sample_frame_bytes_ = 0;
  std::uint64_t samples_ = 0;
};

/// Unsigned, so that no timestamp of a peer's can overflow a difference.
inline std::uint64_t nanoseconds_of(Timestamp timestamp) {
  return static_cast<std::uint64_t>(timestamp.time_since_epoch().count());
}

}  // namespace framewire::cdi_test
