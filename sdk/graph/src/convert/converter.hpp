#pragma once

#include <memory>

#include "framewire/format.hpp"
#include "framewire/payload.hpp"
#include "framewire/result.hpp"
#include "framewire/time.hpp"

namespace framewire::detail {

/// Turns one stream's payloads into those of another format: pixel layout and size, or sample
/// format, rate and channels. Frame rates are left alone.
class Converter {
 public:
  /// Null if the payloads can pass as they are.
  static Result<std::unique_ptr<Converter>> create(const Format& from, const Format& to);

  virtual ~Converter() = default;

  /// Fills and sizes `target`, which can hold the largest payload of the new format, and returns
  /// its timestamp. A resampler may leave it empty, and gives up its last samples for no payload.
  virtual Result<Timestamp> convert(const Payload& source, Timestamp timestamp, Buffer& target) = 0;

  [[nodiscard]] virtual bool holds_samples() const noexcept { return false; }
};

Result<std::unique_ptr<Converter>> make_converter(const VideoFormat& from, const VideoFormat& to);
Result<std::unique_ptr<Converter>> make_converter(const AudioFormat& from, const AudioFormat& to);

/// The `max_samples` that holds a payload of `from` at another sample rate.
std::uint32_t resampled_samples(const AudioFormat& from, std::uint32_t sample_rate);

inline Result<std::unique_ptr<Converter>> Converter::create(const Format& from, const Format& to) {
  if (const auto* video = std::get_if<VideoFormat>(&from)) {
    return make_converter(*video, std::get<VideoFormat>(to));
  }
  if (const auto* audio = std::get_if<AudioFormat>(&from)) {
    return make_converter(*audio, std::get<AudioFormat>(to));
  }
  return std::unique_ptr<Converter>();
}

}  // namespace framewire::detail
