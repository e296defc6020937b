#include <algorithm>
#include <optional>
#include <vector>

#include "convert/converter.hpp"
#include "ffmpeg.hpp"
#include "framewire/audio.hpp"

extern "C" {
#include <libswresample/swresample.h>
}

namespace framewire::detail {

namespace {

/// Changes how samples are stored, and nothing else.
class SampleConverter final : public Converter {
 public:
  SampleConverter(AudioFormat from, AudioFormat to) : from_(std::move(from)), to_(std::move(to)) {}

  Result<std::uint64_t> convert(const Payload& source, std::span<std::byte> target) {
    Segment samples = source.bytes();
    if (samples.empty()) {
      gathered_.resize(source.size_bytes());
      source.copy_to(gathered_);
      samples = gathered_;
    }
    return convert_audio(samples, from_, target, to_);
  }

  Result<Timestamp> convert(const Payload& source, Timestamp timestamp, Buffer& target) override {
    const auto bytes = convert(source, target.bytes());
    FRAMEWIRE_TRY(bytes);
    (void)target.resize(*bytes);
    return timestamp;
  }

 private:
  AudioFormat from_;
  AudioFormat to_;
  std::vector<std::byte> gathered_;
};

AudioFormat as_doubles(AudioFormat format) {
  format.sample_format = SampleFormat::f64;
  format.planar = false;
  return format;
}

struct ChannelLayout {
  explicit ChannelLayout(const AudioFormat& format) { av::set_channel_layout(layout, format); }
  ChannelLayout(const ChannelLayout&) = delete;
  ChannelLayout& operator=(const ChannelLayout&) = delete;
  ~ChannelLayout() { av_channel_layout_uninit(&layout); }
  AVChannelLayout layout{};
};

/// Changes the rate or the channels with libswresample, which knows no 24-bit samples.
class Resampler final : public Converter {
 public:
  Resampler(const AudioFormat& from, const AudioFormat& to)
      : from_(as_doubles(from)),
        to_(to),
        resampled_(as_doubles(to)),
        widen_(from, from_),
        input_(max_payload_bytes(from_)),
        output_(max_payload_bytes(resampled_)) {}

  Result<void> open() {
    ChannelLayout from(from_);
    ChannelLayout to(from_.channels == to_.channels ? from_ : to_);
    SwrContext* context = nullptr;
    int status = swr_alloc_set_opts2(
        &context, &to.layout, AV_SAMPLE_FMT_DBL, static_cast<int>(to_.sample_rate), &from.layout,
        AV_SAMPLE_FMT_DBL, static_cast<int>(from_.sample_rate), 0, nullptr);
    context_.reset(context);
    if (status >= 0) status = swr_init(context);
    return av_check(status,
                    fmt::format("cannot convert {} to {}", to_string(from_), to_string(to_)),
                    Errc::unsupported);
  }

  [[nodiscard]] bool holds_samples() const noexcept override { return end_.has_value(); }

  Result<Timestamp> convert(const Payload& source, Timestamp timestamp, Buffer& target) override {
    const auto bytes = source ? widen_.convert(source, input_) : std::uint64_t{0};
    FRAMEWIRE_TRY(bytes);
    const auto taken = static_cast<int>(*bytes / from_.sample_frame_bytes());
    const Timestamp start = source ? timestamp : *end_;
    const Duration held(swr_get_delay(context_.get(), kNanoseconds.den));
    end_ = start + Duration(std::chrono::seconds(taken)) / from_.sample_rate;

    const auto* in = reinterpret_cast<const std::uint8_t*>(input_.data());
    auto* out = reinterpret_cast<std::uint8_t*>(output_.data());
    const int made = swr_convert(context_.get(), &out, static_cast<int>(to_.max_samples),
                                 source ? &in : nullptr, taken);
    FRAMEWIRE_TRY(av_check(made, "cannot resample audio"));
    const Segment samples(output_.data(),
                          static_cast<std::uint64_t>(made) * resampled_.sample_frame_bytes());
    const auto stored =
        made > 0 ? convert_audio(samples, resampled_, target.bytes(), to_) : std::uint64_t{0};
    FRAMEWIRE_TRY(stored);
    (void)target.resize(*stored);
    return start - held;
  }

 private:
  AudioFormat from_;
  AudioFormat to_;
  AudioFormat resampled_;
  SampleConverter widen_;
  std::vector<std::byte> input_;
  std::vector<std::byte> output_;
  std::unique_ptr<SwrContext, AvFree<swr_free>> context_;
  std::optional<Timestamp> end_;  // Of what it has been given.
};

}  // namespace

std::uint32_t resampled_samples(const AudioFormat& from, std::uint32_t sample_rate) {
  if (sample_rate == from.sample_rate) return from.max_samples;
  constexpr std::uint64_t kFilterSamples = 256;
  const std::uint64_t samples =
      (from.max_samples + kFilterSamples) * sample_rate / from.sample_rate;
  return static_cast<std::uint32_t>(std::min<std::uint64_t>(samples + 1, INT_MAX));
}

Result<std::unique_ptr<Converter>> make_converter(const AudioFormat& from, const AudioFormat& to) {
  if (from.sample_rate != to.sample_rate || from.channels != to.channels) {
    auto resampler = std::make_unique<Resampler>(from, to);
    FRAMEWIRE_TRY(resampler->open());
    return std::unique_ptr<Converter>(std::move(resampler));
  }
  if (from.sample_format == to.sample_format && from.planar == to.planar)
    return std::unique_ptr<Converter>();
  return std::unique_ptr<Converter>(std::make_unique<SampleConverter>(from, to));
}

}  // namespace framewire::detail
