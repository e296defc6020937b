#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <numbers>

#include "framewire/frame_time.hpp"
#include "framewire/time_base_corrector.hpp"
#include "media/random.hpp"
#include "support/must.hpp"

// Cameras and a time base corrector on a virtual clock, and a meter for what comes out.
namespace framewire::test {

using Seconds = std::chrono::duration<double>;

inline constexpr Instant kStudioOpens{std::chrono::hours(1)};
inline constexpr double kToneHertz = 440;
inline constexpr double kToneLevel = 0.5;

struct CameraSettings {
  Rational rate{50, 1};
  double drift = 0;
  /// Each payload is held up by a random time of up to this.
  Duration jitter{};
  std::uint32_t sample_rate = 48000;
  Scan scan = Scan::progressive;
  Timestamp epoch{std::chrono::seconds(1'800'000'000)};
  Instant start = kStudioOpens;
  std::uint64_t source = 1;
  std::uint64_t sender = source;
};

/// Sends each picture together with its sound. The left channel is a tone. The right one tells the
/// camera's time, as a ramp from 0 to 1 in each second.
class VirtualCamera {
 public:
  explicit VirtualCamera(const CameraSettings& chosen)
      : settings(chosen),
        streams{
            stream(0, "video",
                   VideoFormat{.width = 2, .height = 2, .rate = chosen.rate, .scan = chosen.scan}),
            stream(1, "audio", AudioFormat{chosen.sample_rate, 2, SampleFormat::f32})},
        random_(chosen.sender) {
    for (std::uint32_t index = 0; index < 2 * settings.sample_rate; ++index) {
      const double time = static_cast<double>(index % settings.sample_rate) / settings.sample_rate;
      sound_->push_back(
          static_cast<float>(kToneLevel * std::sin(2 * std::numbers::pi * kToneHertz * time)));
      sound_->push_back(static_cast<float>(time));
    }
  }

  [[nodiscard]] Instant sent_at(std::int64_t frame) const {
    return settings.start +
           std::chrono::round<Duration>(frame_offset(settings.rate, frame) / (1 + settings.drift));
  }

  /// Gives `take` each payload that has landed by `now`, and when it did.
  template <typename Take>
  void deliver(Instant now, Take take) {
    while (true) {
      const std::size_t which = landing_[1] < landing_[0] ? 1 : 0;
      if (landing_[which] > now) return;
      take(payload(which, next_[which]), landing_[which]);
      const Duration jitter(random_.between(0, settings.jitter.count()));
      landing_[which] = std::max(landing_[which], sent_at(++next_[which]) + jitter);
    }
  }

  /// How many of its pictures somebody holds.
  [[nodiscard]] long pictures_held() const { return picture_.use_count() - 1; }

  CameraSettings settings;
  std::array<StreamRef, 2> streams;

 private:
  [[nodiscard]] StreamRef stream(std::uint64_t number, std::string name, Format format) const {
    return std::make_shared<const StreamInfo>(
        StreamInfo{.id = StreamId{2 * settings.sender + number},
                   .sender = PeerId{settings.sender},
                   .name = std::move(name),
                   .format = std::move(format),
                   .source = SourceId{settings.source},
                   .lineage = {.origin = settings.sender}});
  }

  [[nodiscard]] Arrival payload(std::size_t which, std::int64_t frame) const {
    Arrival arrival{.stream = streams[which], .sequence = static_cast<std::uint64_t>(frame)};
    if (which == 0) {
      const Segment bytes(*picture_);
      arrival.payload = Payload::wrap({&bytes, 1}, picture_);
      arrival.timestamp = settings.epoch + frame_offset(settings.rate, frame);
      return arrival;
    }
    const std::int64_t first = first_sample(settings.rate, settings.sample_rate, frame);
    const std::size_t count = samples_in_frame(settings.rate, settings.sample_rate, frame);
    const Segment bytes = std::as_bytes(std::span(*sound_).subspan(
        2 * static_cast<std::size_t>(first % settings.sample_rate), 2 * count));
    arrival.payload = Payload::wrap({&bytes, 1}, sound_);
    arrival.timestamp = settings.epoch + frame_offset({settings.sample_rate, 1}, first);
    return arrival;
  }

  media::Random random_;
  std::shared_ptr<media::Bytes> picture_ = std::make_shared<media::Bytes>(10);
  std::shared_ptr<std::vector<float>> sound_ = std::make_shared<std::vector<float>>();
  std::array<std::int64_t, 2> next_{};
  std::array<Instant, 2> landing_{settings.start, settings.start};
};

/// The worst that a camera's pictures and sound showed. Lip sync is a picture's timestamp less the
/// time that the ramp tells, at the start of the first tick with that picture.
struct Readings {
  /// The mean over 10,000 ticks, in which a clock that is 100 ppm off slips by one.
  Seconds lip_sync{};
  Seconds lip_sync_of_one_picture{};
  /// Between the ramp and CorrectedSource::timestamp.
  Seconds sound_error{};
  /// How far a sample is from where the two before it put a pure tone. One lost sample makes 1.
  double click = 0;
  double level_error = 0;  ///< As a part of the tone's level.
  /// From the sending of a picture to its first tick, in the camera's frames.
  double delay_frames = 0;
  std::uint64_t pictures = 0;
  std::uint64_t pictures_timed = 0;  ///< The ramp rings where it falls back.
  std::uint64_t repeats = 0;
};

class Meter {
 public:
  explicit Meter(std::uint32_t sample_rate) : sample_rate_(sample_rate) {}

  void read(const VirtualCamera& camera, const av::CorrectedSource& out, const Tick& tick) {
    listen(out.sound);
    if (++ticks_ % 10'000 == 0) {
      worst.lip_sync = std::max(worst.lip_sync, abs(sum_ / std::max(summed_, 1)));
      sum_ = {};
      summed_ = 0;
    }
    worst.repeats += out.repeat ? 1 : 0;
    if (out.repeat || !out.picture) return;
    ++worst.pictures;
    const Seconds delay =
        tick.due - camera.sent_at(static_cast<std::int64_t>(out.picture->sequence));
    worst.delay_frames =
        std::max(worst.delay_frames, delay / frame_offset(camera.settings.rate, 1));

    const double ramp = out.sound[1];
    for (std::size_t at = 1; at <= 8; ++at) {
      const double rise = out.sound[2 * at + 1] - out.sound[2 * at - 1];
      if (std::abs(rise - 1.0 / sample_rate_) > 1e-4) return;
    }
    const auto ahead_of_sound = [&](Timestamp time) {
      return Seconds(std::remainder(Seconds(time - camera.settings.epoch).count() - ramp, 1.0));
    };
    const Seconds lip_sync = ahead_of_sound(out.picture->timestamp);
    worst.lip_sync_of_one_picture = std::max(worst.lip_sync_of_one_picture, abs(lip_sync));
    worst.sound_error = std::max(worst.sound_error, abs(ahead_of_sound(out.timestamp)));
    sum_ += lip_sync;
    ++summed_;
    ++worst.pictures_timed;
  }

  Readings worst;

 private:
  void listen(const std::vector<float>& sound) {
    const double step = 2 * std::numbers::pi * kToneHertz / sample_rate_;
    const double twice_cosine = 2 * std::cos(step);
    const double slope = kToneLevel * std::sin(step);
    const float* const samples = sound.data();
    double stray = 0;
    double power_error = 0;
    for (std::size_t at = 0, end = sound.size(); at < end; at += 2) {
      const double sample = samples[at];
      if (ticks_ > 0 || at >= 4) {
        stray = std::max(stray, std::abs(sample - twice_cosine * last_ + before_));
        power_error =
            std::max(power_error, std::abs(last_ * last_ - sample * before_ - slope * slope));
      }
      before_ = last_;
      last_ = sample;
    }
    worst.click = std::max(worst.click, stray / slope);
    worst.level_error = std::max(worst.level_error, power_error / (2 * slope * slope));
  }

  std::uint32_t sample_rate_;
  std::uint64_t ticks_ = 0;
  double last_ = 0;
  double before_ = 0;
  Seconds sum_{};
  int summed_ = 0;
};

/// Runs a camera into a corrector at 59.94, and reads all but the first half second.
inline Readings run_camera(const CameraSettings& settings, Duration length,
                           std::uint32_t sample_rate) {
  constexpr Rational kRate{60000, 1001};
  auto corrector = must(av::TimeBaseCorrector::create({.rate = kRate, .sample_rate = sample_rate}));
  VirtualCamera camera(settings);
  Meter meter(sample_rate);
  for (std::int64_t frame = 0, end = frame_at(kRate, length); frame < end; ++frame) {
    const Tick tick{.frame = frame, .due = kStudioOpens + frame_offset(kRate, frame)};
    camera.deliver(tick.due,
                   [&](Arrival arrival, Instant at) { corrector.push(std::move(arrival), at); });
    const auto sources = corrector.pull(tick);
    if (frame >= 30) meter.read(camera, sources[0], tick);
  }
  return meter.worst;
}

}  // namespace framewire::test
