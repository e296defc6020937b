#include "files/recorded_stream.hpp"

#include <algorithm>
#include <vector>

#include "base/text.hpp"

namespace framewire::detail {

namespace {

AVRational frame_period(const VideoFormat& format) {
  const AVRational rate = to_av(format.rate);
  return rate.num > 0 ? av_inv_q(rate) : AVRational{1, 25};
}

std::optional<AVRational> file_time_base(const graph::Track& track) {
  const auto text = track.attributes.find(kTimeBaseAttribute);
  if (text == track.attributes.end()) return std::nullopt;
  const auto slash = text->second.find('/');
  const std::string_view ratio = text->second;
  const auto numerator = parse_unsigned(ratio.substr(0, slash)).value_or(0);
  const auto denominator = parse_unsigned(ratio.substr(slash + 1)).value_or(0);
  if (std::min(numerator, denominator) == 0 || std::max(numerator, denominator) > INT_MAX) {
    return std::nullopt;
  }
  return AVRational{static_cast<int>(numerator), static_cast<int>(denominator)};
}

}  // namespace

Result<RecordedStream> RecordedStream::add(Muxer& muxer, Container container,
                                           const graph::Track& track) {
  const auto encoding = encoding_in(container, track.format);
  FRAMEWIRE_TRY(encoding);
  auto encoder = Encoder::create(*encoding);
  FRAMEWIRE_TRY(encoder);
  RecordedStream recorded(muxer, container, std::move(*encoder));
  AVStream& stream = *recorded.stream_;
  FRAMEWIRE_TRY(recorded.encoder_.describe(*stream.codecpar));

  const auto time_base = container == Container::y4m ? std::nullopt : file_time_base(track);
  recorded.from_file_ = time_base.has_value();
  if (const auto* video = std::get_if<VideoFormat>(&track.format)) {
    // QuickTime's fields overflow at the nanosecond ticks that some files have.
    const bool too_fine = container == Container::mov && time_base && time_base->den > 1'000'000;
    stream.time_base = too_fine ? AVRational{1, 120000} : time_base.value_or(frame_period(*video));
    stream.avg_frame_rate = to_av(video->rate);
    stream.sample_aspect_ratio = stream.codecpar->sample_aspect_ratio;
  } else {
    stream.time_base = {1, stream.codecpar->sample_rate};
  }
  for (const char* key : kCarriedTags) {
    const auto tag = track.attributes.find(key);
    if (tag != track.attributes.end()) av_dict_set(&stream.metadata, key, tag->second.c_str(), 0);
  }
  return recorded;
}

Instant RecordedStream::end() const noexcept {
  return Instant(Duration(av_rescale_q(next_, stream_->time_base, kNanoseconds)));
}

// QuickTime gives a picture's duration 31 bits, and a gap in the sound takes as much room as sound.
Duration RecordedStream::longest_gap() const noexcept {
  if (container_ != Container::mov) return kForever;
  if (std::holds_alternative<AudioFormat>(format())) return std::chrono::minutes(10);
  return Duration(av_rescale_q(INT_MAX / 2, stream_->time_base, kNanoseconds));
}

Result<void> RecordedStream::write(const graph::Frame& frame, const ClockMapping& to_file) {
  const auto encoded = encoder_.encode(frame);
  FRAMEWIRE_TRY(encoded);
  if (encoded->packet->size == 0) return {};
  // A peer's timestamps may be anything.
  constexpr std::int64_t kFarthest = std::int64_t{1} << 60;
  const std::int64_t stated = std::clamp<std::int64_t>(
      to_file.local_time(encoded->timestamp).time_since_epoch().count(), -kFarthest, kFarthest);
  const std::int64_t time = place(av_rescale_q(stated, kNanoseconds, stream_->time_base));
  if (container_ == Container::mov && std::holds_alternative<AudioFormat>(format())) {
    FRAMEWIRE_TRY(fill_with_silence(time));
    return write_at(*encoded->packet, next_);
  }
  return write_at(*encoded->packet, time);
}

std::int64_t RecordedStream::ticks_in(const AVPacket& packet) const {
  const auto* video = std::get_if<VideoFormat>(&format());
  if (video != nullptr) return av_rescale_q(1, frame_period(*video), stream_->time_base);
  const AVCodecParameters& audio = *stream_->codecpar;
  return av_rescale_q(packet.size / audio.block_align, {1, audio.sample_rate}, stream_->time_base);
}

std::int64_t RecordedStream::place(std::int64_t stated) const {
  if (container_ == Container::y4m || container_ == Container::wav) return next_;
  if (stated <= last_) return from_file_ ? last_ + 1 : std::max(next_, last_ + 1);
  // Rounding must not make a steady stream look uneven; but a coarse tick's error would add up.
  const bool fine = av_cmp_q(stream_->time_base, {1, 8000}) <= 0;
  return !from_file_ && fine && std::abs(stated - next_) <= 1 ? std::max(next_, last_ + 1) : stated;
}

// QuickTime plays samples back to back, so without this a gap would put the sound out of step.
Result<void> RecordedStream::fill_with_silence(std::int64_t until) {
  const AVCodecParameters& audio = *stream_->codecpar;
  const std::int64_t second = av_rescale_q(1, {1, 1}, stream_->time_base);
  if (until - next_ < second / 100) return {};
  constexpr std::int64_t kSamplesAtOnce = 4800;
  std::vector<std::uint8_t> silence(static_cast<std::size_t>(kSamplesAtOnce * audio.block_align));
  const PacketPtr packet(allocated(av_packet_alloc()));
  while (next_ < until) {
    packet->data = silence.data();
    packet->size = static_cast<int>(std::min(until - next_, kSamplesAtOnce)) * audio.block_align;
    packet->flags = AV_PKT_FLAG_KEY;
    FRAMEWIRE_TRY(write_at(*packet, next_));
  }
  return {};
}

Result<void> RecordedStream::write_at(AVPacket& packet, std::int64_t time) {
  packet.stream_index = stream_->index;
  packet.pts = packet.dts = last_ = time;
  packet.duration = std::max<std::int64_t>(ticks_in(packet), 1);
  next_ = time + packet.duration;
  return muxer_->write(packet);
}

}  // namespace framewire::detail
