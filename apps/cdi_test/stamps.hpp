#pragma once

#include <cstdint>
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

/// How far a stream's timestamps lie from its first. Audio counts its samples, and the rest their
/// periods. Both round down, unlike frame_offset(), and a receiver compares to the nanosecond.
class StreamClock {
 public:
  StreamClock(Rational rate, const Format& format) : rate_(rate) {
    if (const auto* audio = std::get_if<AudioFormat>(&format)) {
      rate_ = {audio->sample_rate, 1};
      sample_frame_bytes_ = audio->sample_frame_bytes();
    }
  }

  [[nodiscard]] bool counts_samples() const { return sample_frame_bytes_ != 0; }

  /// The offset of the next payload, which has `bytes` and goes in that period. It wraps.
  std::uint64_t next_offset_ns(std::uint64_t period, std::uint64_t bytes) {
    const std::uint64_t ticks = counts_samples() ? samples_ : period;
    if (counts_samples()) samples_ += bytes / sample_frame_bytes_;
    return static_cast<std::uint64_t>(Wide{ticks} * 1'000'000'000U * rate_.denominator /
                                      rate_.numerator);
  }

 private:
  __extension__ using Wide = unsigned __int128;

  Rational rate_;
  std::uint64_t sample_frame_bytes_ = 0;
  std::uint64_t samples_ = 0;
};

/// Unsigned, so that no timestamp of a peer's can overflow a difference.
inline std::uint64_t nanoseconds_of(Timestamp timestamp) {
  return static_cast<std::uint64_t>(timestamp.time_since_epoch().count());
}

}  // namespace framewire::cdi_test
