#pragma once

#include <chrono>
#include <deque>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "framewire/receiver_events.hpp"

struct SwrContext;

namespace framewire::detail {

using Seconds = std::chrono::duration<double>;

inline Duration rounded(Seconds time) { return std::chrono::round<Duration>(time); }

/// Plays one audio stream at the local times that its payloads are given, by resampling it.
class SoundPlayer {
 public:
  /// Of what it plays. It takes no more than `most_channels` of the stream's.
  SoundPlayer(std::uint32_t sample_rate, std::uint32_t most_channels) noexcept
      : sample_rate_(sample_rate), most_channels_(most_channels) {}

  /// How far the resampler reads ahead of what it plays.
  [[nodiscard]] Duration lookahead(const AudioFormat& format) const noexcept;

  /// `stretch` is that of the source's clock, as in ClockMapping.
  void add(const Arrival& arrival, Instant time, double stretch);

  /// `count` interleaved samples from `start` on. The next call should start `stretch` later than
  /// they last, as a fraction.
  std::span<const float> play(Instant start, std::size_t count, double stretch);

  [[nodiscard]] std::uint32_t channels() const noexcept { return channels_; }
  [[nodiscard]] bool is_playing() const noexcept { return playing_; }
  /// How often it has broken off since the last call.
  std::uint64_t take_breaks() noexcept { return std::exchange(breaks_, 0); }

 private:
  /// Samples without a gap, which the resampler has yet to be given.
  struct Passage {
    std::uint32_t sample_rate = 0;
    Instant start{};
    Instant end{};
    std::vector<float> samples{};
  };

  struct ResamplerFree {
    void operator()(SwrContext* resampler) const noexcept;
  };

  [[nodiscard]] std::size_t waiting(const Passage& passage) const noexcept;
  [[nodiscard]] Instant next_time(const Passage& passage) const noexcept;
  void discard(Passage& passage, std::size_t count) const;
  std::size_t cue(Instant time, std::size_t most);
  void reset_resampler(std::uint32_t from_rate);
  std::size_t resample(std::span<float> target, double speed);
  void break_off();
  void soften(std::span<float> samples);

  std::uint32_t sample_rate_;
  std::uint32_t most_channels_;
  std::uint32_t channels_ = 0;
  std::deque<Passage> passages_;
  // Of the last payload.
  StreamId stream_{};
  std::uint64_t sequence_ = 0;
  double source_stretch_ = 0;

  std::unique_ptr<SwrContext, ResamplerFree> resampler_;
  bool playing_ = false;  ///< The resampler is in the first passage.
  std::uint64_t breaks_ = 0;
  /// At either end of a break, the sound fades from the level at which it stood.
  std::size_t fade_left_ = 0;
  std::vector<float> fade_from_;
  std::vector<float> level_;
  std::vector<std::byte> gathered_;
  std::vector<float> played_;
};

}  // namespace framewire::detail
