#pragma once

#include <deque>
#include <optional>

#include "convert/scaler.hpp"
#include "ffmpeg.hpp"
#include "framewire/graph/track.hpp"

namespace framewire::detail {

struct DecodedFrame {
  Format format;
  Payload payload;
  Duration time{};  ///< On the file's own timeline.
  Duration length{};
};

/// Decodes one stream of a file into a queue of frames that can be sent, whose times only rise.
class Decoder {
 public:
  static Result<Decoder> open(AVFormatContext& file, AVStream& stream);

  /// Null drains the decoder. Data that does not decode is counted, not an error.
  Result<void> decode(const AVPacket* packet);

  [[nodiscard]] const AVStream& stream() const noexcept { return *stream_; }
  /// Of the next frame, or else as the file's header has it.
  [[nodiscard]] const Format& format() const noexcept {
    return frames.empty() ? declared_ : frames.front().format;
  }
  /// The decoder's own pixel format, if frames are converted because it cannot be sent.
  [[nodiscard]] std::optional<AVPixelFormat> converted_from() const noexcept;
  std::uint64_t take_damaged() noexcept { return std::exchange(damaged_, 0); }

  std::deque<DecodedFrame> frames;

 private:
  Decoder() = default;
  Result<Format> declared_format() const;
  Result<void> take(av::FramePtr frame);
  Result<av::FramePtr> convert(const AVFrame& frame);
  Duration time_of(const AVFrame& frame);
  [[nodiscard]] Duration length_of(const AVFrame& frame) const;

  AVStream* stream_ = nullptr;
  CodecPtr codec_;
  Rational rate_;
  Format declared_;
  std::uint32_t max_samples_ = 0;
  std::uint64_t damaged_ = 0;

  bool clock_may_jump_ = false;
  std::optional<Duration> last_time_;
  Duration next_time_{};
  Duration shift_{};

  std::optional<Scaler> scaler_;
  Scaler::Picture scaled_from_;
  Scaler::Picture scaled_to_;
};

}  // namespace framewire::detail
