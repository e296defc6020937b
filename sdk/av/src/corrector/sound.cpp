#include "corrector/sound.hpp"

#include <algorithm>
#include <cmath>
#include <new>
#include <tuple>

#include "framewire/audio.hpp"

extern "C" {
#include <libavutil/opt.h>
#include <libswresample/swresample.h>
}

namespace framewire::detail {
namespace {

using namespace std::chrono_literals;

/// Sound that is further than this from its time is cued again, not led back.
constexpr Duration kFurthestOff = 40ms;
/// Timestamps are averaged, and an error is made up, over this long.
constexpr Seconds kSettlingTime = 1s;
constexpr double kMostSpeedChange = 0.005;
constexpr Seconds kFadeTime = 2ms;
/// What is kept for a caller that has stopped pulling.
constexpr Seconds kLongestWait = 1s;
constexpr std::size_t kMostPassages = 64;
/// Half of libswresample's filter, and one more, in samples of the lower rate.
constexpr double kFilterReach = 18;

Duration time_of(std::size_t samples, std::uint32_t rate) {
  return rounded(Seconds(static_cast<double>(samples) / rate));
}

std::size_t samples_in(Seconds time, std::uint32_t rate) {
  return static_cast<std::size_t>(std::llround(std::max(time.count(), 0.0) * rate));
}

}  // namespace

void SoundPlayer::ResamplerFree::operator()(SwrContext* resampler) const noexcept {
  swr_free(&resampler);
}

Duration SoundPlayer::lookahead(const AudioFormat& format) const noexcept {
  return rounded(Seconds(kFilterReach / std::min(format.sample_rate, sample_rate_)));
}

std::size_t SoundPlayer::waiting(const Passage& passage) const noexcept {
  return passage.samples.size() / channels_;
}

Instant SoundPlayer::next_time(const Passage& passage) const noexcept {
  const Instant unread = passage.end - time_of(waiting(passage), passage.sample_rate);
  return playing_ ? unread - Duration(swr_get_delay(resampler_.get(), std::nano::den)) : unread;
}

void SoundPlayer::discard(Passage& passage, std::size_t count) const {
  const auto values = static_cast<std::ptrdiff_t>(std::min(count, waiting(passage)) * channels_);
  passage.samples.erase(passage.samples.begin(), passage.samples.begin() + values);
}

void SoundPlayer::add(const Arrival& arrival, Instant time, double stretch) {
  const auto& from = std::get<AudioFormat>(arrival.stream->format);
  const AudioFormat to{from.sample_rate, std::min(from.channels, most_channels_),
                       SampleFormat::f32};
  if (std::exchange(channels_, to.channels) != to.channels) {
    level_.resize(channels_);
    fade_from_.resize(channels_);
    break_off();
    passages_.clear();
  }

  const bool in_sequence = arrival.stream->id == stream_ && arrival.sequence == sequence_ + 1;
  stream_ = arrival.stream->id;
  sequence_ = arrival.sequence;
  source_stretch_ = stretch;
  if (!in_sequence || passages_.empty() || passages_.back().sample_rate != from.sample_rate ||
      abs(time - passages_.back().end) > kFurthestOff) {
    passages_.push_back({from.sample_rate, time, time});
  }
  if (passages_.size() > kMostPassages) {
    break_off();
    passages_.pop_front();
  }
  Passage& passage = passages_.back();
  if (const std::size_t most = samples_in(kLongestWait, from.sample_rate);
      waiting(passage) > 2 * most) {
    discard(passage, waiting(passage) - most);
  }

  Segment bytes = arrival.payload.bytes();
  if (bytes.empty()) {
    gathered_.resize(arrival.payload.size_bytes());
    bytes = Segment(gathered_).first(arrival.payload.copy_to(gathered_));
  }
  const std::size_t count = bytes.size() / from.sample_frame_bytes();
  const std::size_t before = passage.samples.size();
  passage.samples.resize(before + count * channels_);
  // A payload that is no whole number of samples stays silent.
  std::ignore = convert_audio(
      bytes, from, std::as_writable_bytes(std::span(passage.samples).subspan(before)), to);
  const Seconds length = time_of(count, from.sample_rate);
  passage.end += rounded(length * (1 + stretch) +
                         (time - passage.end) * std::min(length / kSettlingTime, 1.0));
}

std::span<const float> SoundPlayer::play(Instant start, std::size_t count, double stretch) {
  played_.assign(count * channels_, 0);
  for (std::size_t done = 0; done < count && channels_ != 0;) {
    const Instant time = start + time_of(done, sample_rate_);
    const std::span rest = std::span(played_).subspan(done * channels_);
    std::size_t made = cue(time, count - done);
    if (made == 0) {
      const double behind = (time - next_time(passages_.front())) / kSettlingTime;
      made = resample(rest, std::clamp(behind + stretch - source_stretch_, -kMostSpeedChange,
                                       kMostSpeedChange));
    }
    soften(rest.first(made * channels_));
    done += made;
    if (playing_ && done < count) {
      break_off();
      passages_.pop_front();
    }
  }
  return played_;
}

/// Makes ready to play at `time`, or else returns how many samples of silence come first.
std::size_t SoundPlayer::cue(Instant time, std::size_t most) {
  while (!passages_.empty() &&
         (passages_.front().end <= time || (passages_.size() > 1 && passages_[1].start <= time))) {
    break_off();
    passages_.pop_front();
  }
  if (passages_.empty()) return most;
  Passage& passage = passages_.front();
  if (abs(time - next_time(passage)) > kFurthestOff) break_off();
  if (playing_) return 0;

  const Seconds ahead = next_time(passage) - time;
  if (const std::size_t silence = samples_in(ahead, sample_rate_)) return std::min(silence, most);
  discard(passage, samples_in(-ahead, passage.sample_rate));
  reset_resampler(passage.sample_rate);
  if (!resampler_) return most;
  playing_ = true;
  fade_from_ = level_;
  fade_left_ = samples_in(kFadeTime, sample_rate_);
  return 0;
}

/// Leaves no resampler if libswresample cannot bridge the two rates.
void SoundPlayer::reset_resampler(std::uint32_t from_rate) {
  const AVChannelLayout layout{.order = AV_CHANNEL_ORDER_UNSPEC,
                               .nb_channels = static_cast<int>(channels_),
                               .u = {},
                               .opaque = nullptr};
  // FFmpeg 5.1 takes them as mutable.
  AVChannelLayout in = layout;
  AVChannelLayout out = layout;
  SwrContext* resampler = resampler_.release();
  if (swr_alloc_set_opts2(&resampler, &out, AV_SAMPLE_FMT_FLT, static_cast<int>(sample_rate_), &in,
                          AV_SAMPLE_FMT_FLT, static_cast<int>(from_rate), 0, nullptr) < 0) {
    throw std::bad_alloc();
  }
  resampler_.reset(resampler);
  // The ratio is never quite that of the rates, even when they are equal.
  av_opt_set_int(resampler, "flags", SWR_FLAG_RESAMPLE, 0);
  av_opt_set_int(resampler, "exact_rational", 0, 0);
  if (swr_init(resampler) < 0) resampler_.reset();
}

/// Plays faster by the fraction `speed`. Returns fewer samples than fit if the passage runs out.
std::size_t SoundPlayer::resample(std::span<float> target, double speed) {
  constexpr int kOver = 1 << 24;
  swr_set_compensation(resampler_.get(), static_cast<int>(std::lround(-speed * kOver)), kOver);
  Passage& passage = passages_.front();
  const std::size_t count = target.size() / channels_;
  // It is given little more than it needs, since what it holds is lost at a break.
  const Seconds needed = time_of(count, sample_rate_) * (1 + 2 * kMostSpeedChange) +
                         3 * lookahead({.sample_rate = passage.sample_rate}) -
                         Duration(swr_get_delay(resampler_.get(), std::nano::den));
  const std::size_t given = std::min(waiting(passage), samples_in(needed, passage.sample_rate));
  auto* out = reinterpret_cast<std::uint8_t*>(target.data());
  const auto* in = reinterpret_cast<const std::uint8_t*>(passage.samples.data());
  const int made =
      swr_convert(resampler_.get(), &out, static_cast<int>(count), &in, static_cast<int>(given));
  discard(passage, given);
  return static_cast<std::size_t>(std::max(made, 0));
}

void SoundPlayer::break_off() {
  if (!std::exchange(playing_, false)) return;
  ++breaks_;
  fade_from_ = level_;
  fade_left_ = samples_in(kFadeTime, sample_rate_);
}

void SoundPlayer::soften(std::span<float> samples) {
  if (samples.empty()) return;
  const auto whole = static_cast<float>(samples_in(kFadeTime, sample_rate_));
  for (std::size_t at = 0; fade_left_ > 0 && at < samples.size(); at += channels_) {
    const float old = static_cast<float>(--fade_left_) / whole;
    for (std::size_t channel = 0; channel < channels_; ++channel) {
      samples[at + channel] += (fade_from_[channel] - samples[at + channel]) * old;
    }
  }
  std::ranges::copy(samples.last(channels_), level_.begin());
}

}  // namespace framewire::detail
