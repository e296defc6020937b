#include "monitor/previews.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <utility>

#include "base/errors.hpp"
#include "framewire/audio.hpp"

namespace framewire::detail::monitor {

namespace {

// Peers choose how many tracks there are.
constexpr std::size_t kMostPreviews = 256;

void raise_peaks(const Payload& payload, const AudioFormat& format, std::span<float> peaks) {
  constexpr std::size_t kRunSamples = 512;
  const std::size_t width = sample_bytes(format.sample_format);
  const std::uint64_t per_channel = payload.size_bytes() / format.sample_frame_bytes();
  const AudioFormat from{.channels = 1, .sample_format = format.sample_format};
  const AudioFormat to{.channels = 1, .sample_format = SampleFormat::f32};
  std::array<std::byte, kRunSamples * sizeof(double)> bytes{};
  std::array<float, kRunSamples> levels{};

  const std::uint64_t total = per_channel * format.channels;
  for (std::uint64_t first = 0; first < total; first += kRunSamples) {
    const std::size_t count = std::min<std::uint64_t>(kRunSamples, total - first);
    const auto run = std::span(bytes).first(count * width);
    payload.copy_to(run, first * width);
    if (!convert_audio(run, from, std::as_writable_bytes(std::span(levels)), to)) return;
    for (std::size_t index = 0; index < count; ++index) {
      const std::uint64_t sample = first + index;
      float& peak = peaks[format.planar ? sample / per_channel : sample % format.channels];
      peak = std::max(peak, std::abs(levels[index]));
    }
  }
}

}  // namespace

Preview::Preview(Format format) : format_(std::move(format)) {
  if (!validate(format_)) return;
  if (const auto* video = std::get_if<VideoFormat>(&format_)) {
    taken_.lines.resize(thumbnailer_.emplace(*video).lines_bytes());
  } else if (const auto* audio = std::get_if<AudioFormat>(&format_)) {
    taken_.peaks.resize(audio->channels);
  }
  shown_ = taken_;
}

void Preview::take(const Payload& payload) {
  const std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock) return;
  if (thumbnailer_ && !std::exchange(has_picture_, true)) {
    thumbnailer_->copy_lines(payload, taken_.lines);
  }
  if (!taken_.peaks.empty()) raise_peaks(payload, std::get<AudioFormat>(format_), taken_.peaks);
}

void Preview::advance() {
  std::fill(shown_.peaks.begin(), shown_.peaks.end(), 0.0F);
  const std::lock_guard lock(mutex_);
  shown_.peaks.swap(taken_.peaks);
  if (!std::exchange(has_picture_, false)) return;
  shown_.lines.swap(taken_.lines);
  ++pictures_;
  jpeg_.reset();
}

Result<std::string> Preview::jpeg() {
  if (pictures_ == 0) return fail(Errc::unavailable, "the track has no picture");
  if (!jpeg_) jpeg_ = thumbnailer_->encode(shown_.lines);
  return *jpeg_;
}

void Previews::take(const graph::Frame& frame) {
  const std::shared_lock lock(mutex_, std::try_to_lock);
  Preview* preview = lock ? find(frame.track->id) : nullptr;
  if (preview != nullptr && preview->format() == frame.track->format) preview->take(frame.payload);
}

void Previews::advance(const graph::GraphStatus& status) {
  decltype(previews_) current;
  for (const graph::NodeStatus& node : status.nodes) {
    for (const graph::TrackRef& track : node.outputs) {
      if (current.size() == kMostPreviews) break;
      const auto known = previews_.find(track->id);
      const bool fits = known != previews_.end() && known->second->format() == track->format;
      current[track->id] = fits ? known->second : std::make_shared<Preview>(track->format);
      current[track->id]->advance();
    }
  }
  if (current == previews_) return;
  const std::lock_guard lock(mutex_);
  previews_.swap(current);
}

Preview* Previews::find(graph::TrackId track) const {
  const auto found = previews_.find(track);
  return found != previews_.end() ? found->second.get() : nullptr;
}

}  // namespace framewire::detail::monitor
