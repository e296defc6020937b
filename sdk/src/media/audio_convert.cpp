#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "base/errors.hpp"
#include "framewire/audio.hpp"
#include "framewire/format.hpp"

// Samples pass through doubles with a full scale of 1, which hold every format but s64 exactly.
namespace framewire::detail::pcm {
namespace {

enum class Coding : std::uint8_t { offset_binary, little_endian, big_endian, floating };

template <std::size_t kBytes, Coding kCoding>
struct Sample {
  static constexpr unsigned kSpareBits = 64 - 8 * kBytes;
  static constexpr std::uint64_t kSignFlip = kCoding == Coding::offset_binary ? 0x80 : 0;
  static constexpr auto kFullScale = static_cast<double>(std::uint64_t{1} << (8 * kBytes - 1));
  static constexpr std::int64_t kMost = INT64_MAX >> kSpareBits;

  static constexpr std::size_t shift_of(std::size_t byte) {
    return 8 * (kCoding == Coding::big_endian ? kBytes - 1 - byte : byte);
  }

  static double value_of(std::uint64_t bits) {
    if constexpr (kCoding != Coding::floating) {
      const auto whole = static_cast<std::int64_t>((bits ^ kSignFlip) << kSpareBits) >> kSpareBits;
      return static_cast<double>(whole) / kFullScale;
    } else if constexpr (kBytes == sizeof(float)) {
      return std::bit_cast<float>(static_cast<std::uint32_t>(bits));
    } else {
      return std::bit_cast<double>(bits);
    }
  }

  static std::uint64_t bits_of(double value) {
    if constexpr (kCoding != Coding::floating) {
      const double scaled = std::isnan(value) ? 0 : std::max(value * kFullScale, -kFullScale);
      const std::int64_t whole = scaled >= static_cast<double>(kMost) ? kMost : std::llrint(scaled);
      return static_cast<std::uint64_t>(whole) ^ kSignFlip;
    } else if constexpr (kBytes == sizeof(float)) {
      return std::bit_cast<std::uint32_t>(static_cast<float>(value));
    } else {
      return std::bit_cast<std::uint64_t>(value);
    }
  }

  static void read(const std::byte* from, std::size_t step_bytes, std::span<double> values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      std::uint64_t bits = 0;
#pragma GCC unroll 8
      for (std::size_t byte = 0; byte < kBytes; ++byte) {
        bits |= std::to_integer<std::uint64_t>(from[index * step_bytes + byte]) << shift_of(byte);
      }
      values[index] = value_of(bits);
    }
  }

  static void write(std::span<const double> values, std::byte* to, std::size_t step_bytes) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      const std::uint64_t bits = bits_of(values[index]);
#pragma GCC unroll 8
      for (std::size_t byte = 0; byte < kBytes; ++byte) {
        to[index * step_bytes + byte] = static_cast<std::byte>(bits >> shift_of(byte));
      }
    }
  }
};

struct SampleCodec {
  void (*read)(const std::byte* from, std::size_t step_bytes, std::span<double> values);
  void (*write)(std::span<const double> values, std::byte* to, std::size_t step_bytes);
};

template <std::size_t kBytes, Coding kCoding>
constexpr SampleCodec kCodec{Sample<kBytes, kCoding>::read, Sample<kBytes, kCoding>::write};

SampleCodec codec_of(SampleFormat format) {
  switch (format) {
    case SampleFormat::u8: return kCodec<1, Coding::offset_binary>;
    case SampleFormat::s16: return kCodec<2, Coding::little_endian>;
    case SampleFormat::s16be: return kCodec<2, Coding::big_endian>;
    case SampleFormat::s24: return kCodec<3, Coding::little_endian>;
    case SampleFormat::s24be: return kCodec<3, Coding::big_endian>;
    case SampleFormat::s32: return kCodec<4, Coding::little_endian>;
    case SampleFormat::s64: return kCodec<8, Coding::little_endian>;
    case SampleFormat::f32: return kCodec<4, Coding::floating>;
    case SampleFormat::f64: break;
  }
  return kCodec<8, Coding::floating>;
}

/// Where one channel's samples lie in a payload.
template <typename Byte>
struct Channel {
  Channel(std::span<Byte> payload, const AudioFormat& format, std::size_t count, std::size_t index)
      : sample_format(format.sample_format),
        first(payload.data() + index * sample_bytes(sample_format) * (format.planar ? count : 1)),
        step_bytes(format.planar ? sample_bytes(sample_format) : format.sample_frame_bytes()) {}

  [[nodiscard]] Byte* at(std::size_t sample) const { return first + sample * step_bytes; }

  SampleFormat sample_format;
  Byte* first;
  std::size_t step_bytes;
};

void convert_channel(const Channel<const std::byte>& from, const Channel<std::byte>& to,
                     std::size_t count) {
  if (from.sample_format == to.sample_format) {
    const std::size_t bytes = sample_bytes(from.sample_format);
    for (std::size_t index = 0; index < count; ++index) {
      std::copy_n(from.at(index), bytes, to.at(index));
    }
    return;
  }
  std::array<double, 256> buffer;
  for (std::size_t done = 0; done < count; done += buffer.size()) {
    const std::span values(buffer.data(), std::min(buffer.size(), count - done));
    codec_of(from.sample_format).read(from.at(done), from.step_bytes, values);
    codec_of(to.sample_format).write(values, to.at(done), to.step_bytes);
  }
}

/// A format's label plays no part here, and copying it might allocate.
Result<void> check_samples(const AudioFormat& format) {
  return validate(AudioFormat{format.sample_rate, format.channels, format.sample_format});
}

Result<void> check_formats(const AudioFormat& from, const AudioFormat& to,
                           std::uint32_t first_channel) {
  FRAMEWIRE_TRY(check_samples(from));
  FRAMEWIRE_TRY(check_samples(to));
  if (from.sample_rate != to.sample_rate) {
    return fail(Errc::unsupported, "converting {} Hz to {} Hz needs a resampler", from.sample_rate,
                to.sample_rate);
  }
  if (std::uint64_t{first_channel} + to.channels > from.channels) {
    return fail(Errc::invalid_argument, "{} channels from channel {} on are not among {}",
                to.channels, first_channel, from.channels);
  }
  return {};
}

}  // namespace
}  // namespace framewire::detail::pcm

namespace framewire {

Result<std::uint64_t> convert_audio(std::span<const std::byte> source, const AudioFormat& from,
                                    std::span<std::byte> target, const AudioFormat& to,
                                    std::uint32_t first_channel) {
  FRAMEWIRE_TRY(detail::pcm::check_formats(from, to, first_channel));
  if (source.size() % from.sample_frame_bytes() != 0) {
    return detail::fail(Errc::invalid_argument, "{} bytes of audio are not a multiple of {}",
                        source.size(), from.sample_frame_bytes());
  }
  const std::uint64_t count = source.size() / from.sample_frame_bytes();
  const std::uint64_t bytes = count * to.sample_frame_bytes();
  if (bytes > target.size()) {
    return detail::fail(Errc::invalid_argument,
                        "the converted audio takes {} bytes, but there are only {}", bytes,
                        target.size());
  }
  for (std::uint32_t channel = 0; channel < to.channels; ++channel) {
    detail::pcm::convert_channel({source, from, count, first_channel + channel},
                                 {target, to, count, channel}, count);
  }
  return bytes;
}

}  // namespace framewire
