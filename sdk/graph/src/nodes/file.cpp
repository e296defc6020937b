#include <algorithm>
#include <atomic>
#include <mutex>
#include <vector>

#include "files/reader.hpp"
#include "framewire/graph/nodes.hpp"
#include "nodes/frame_limit.hpp"

extern "C" {
#include <libavutil/pixdesc.h>
}

namespace framewire::detail {

namespace {

Attributes attributes_of(const AVStream& stream) {
  constexpr std::size_t kLongestTag = 1024;
  Attributes attributes;
  attributes[std::string(kTimeBaseAttribute)] =
      fmt::format("{}/{}", stream.time_base.num, stream.time_base.den);
  for (const char* key : kCarriedTags) {
    const AVDictionaryEntry* tag = av_dict_get(stream.metadata, key, nullptr, 0);
    if (tag != nullptr && std::string_view(tag->value).size() <= kLongestTag) {
      attributes[key] = tag->value;
    }
  }
  return attributes;
}

class FileNode final : public graph::Node {
 public:
  explicit FileNode(graph::FileOptions options)
      : options_(std::move(options)), limit_(options_.frames) {}

  [[nodiscard]] graph::NodeTraits traits() const noexcept override {
    return {.type = "file", .has_outputs = true, .has_thread = true};
  }

  Result<void> open(graph::Context& context) override {
    context_ = &context;
    if (options_.loop && options_.path == "-") {
      return fail(Errc::invalid_argument, "standard input cannot be looped");
    }
    auto opened = open_reader(true);
    if (opened || !context.stopping()) return opened;
    return fail(Errc::closed, "stopped while opening \"{}\"", options_.path);
  }

  Result<void> run() override {
    add_tracks();
    if (!context_->wait_for_consumers()) return {};
    for (;;) {
      FRAMEWIRE_TRY(play());
      if (!options_.loop || limit_.reached() || context_->stopping()) return {};
      // Opening it again works for every kind of file, which seeking does not.
      shift_ += end_ - *start_;
      const auto opened = open_reader(false);
      if (context_->stopping()) return {};
      FRAMEWIRE_TRY(opened);
      if (reader_->track_count() != tracks_.size()) {
        return fail(Errc::io, "{} has changed while it was playing", reader_->input().name());
      }
    }
  }

  void describe(graph::NodeStatus& status) const override {
    if (progress_ > 0) status.progress = std::min(progress_.load(), 1.0);
    const std::lock_guard lock(mutex_);
    status.streams = counts_;
  }

 private:
  Result<void> open_reader(bool notices) {
    auto reader = MediaReader::open(options_.path, *context_, notices);
    FRAMEWIRE_TRY(reader);
    reader_ = std::move(*reader);
    return {};
  }

  void add_tracks() {
    int videos = 0;
    int audios = 0;
    for (std::size_t index = 0; index < reader_->track_count(); ++index) {
      const Decoder& decoder = reader_->decoder(index);
      const auto* video = std::get_if<VideoFormat>(&decoder.format());
      std::string name = video != nullptr ? "video" : "audio";
      const int number = video != nullptr ? ++videos : ++audios;
      if (number > 1) name += std::to_string(number);
      if (const auto original = decoder.converted_from()) {
        context_->report(
            LogLevel::info,
            fmt::format("converting \"{}\" from {}, which cannot be sent, to {}", name,
                        av_get_pix_fmt_name(*original), to_string(video->pixel_format)));
      }
      tracks_.push_back(
          context_->add_track({{},
                               name,
                               decoder.format(),
                               attributes_of(decoder.stream()),
                               options_.fast ? graph::Pace::unpaced : graph::Pace::paced}));
      limit_.add(*tracks_.back());
      const std::lock_guard lock(mutex_);
      counts_.push_back({.name = name, .format = decoder.format()});
    }
  }

  /// With a limit it ends before the first frame too many, so the last frame has its sound.
  Result<void> play() {
    while (!context_->stopping()) {
      const auto next = reader_->next();
      count_damage();
      FRAMEWIRE_TRY(next);
      if (!*next || (limit_.reached() && limit_.counts(*tracks_[**next]))) break;
      auto& frames = reader_->decoder(**next).frames;
      if (!options_.fast && !keep_time(frames.front().time + shift_)) break;
      emit(tracks_[**next], std::move(frames.front()));
      frames.pop_front();
    }
    return {};
  }

  /// After being held up it carries on at its rate, rather than racing to catch up.
  bool keep_time(Duration time) {
    constexpr Duration kMostCatchUp = std::chrono::milliseconds(250);
    const Instant moment = std::chrono::steady_clock::now();
    if (!origin_ || moment - (*origin_ + time) > kMostCatchUp) origin_ = moment - time;
    return context_->sleep_until(*origin_ + time);
  }

  void emit(graph::TrackRef& track, DecodedFrame frame) {
    if (frame.format != track->format) {
      graph::Track changed = *track;
      changed.format = frame.format;
      track = context_->change_track(std::move(changed));
    }
    context_->emit_frame({track, std::move(frame.payload), Timestamp(frame.time + shift_)});
    limit_.count(*track);
    end_ = std::max(start_ ? end_ : frame.time, frame.time + frame.length);
    if (!start_) start_ = frame.time;

    const std::chrono::duration<double, std::micro> played = frame.time - *start_;
    const auto length_us = static_cast<double>(reader_->input().format().duration);
    const bool finite = length_us > 0 && !options_.loop;
    progress_ = std::max(limit_.progress(), finite ? played.count() / length_us : 0);
  }

  void count_damage() {
    for (std::size_t index = 0; index < tracks_.size(); ++index) {
      const std::uint64_t damaged = reader_->decoder(index).take_damaged();
      if (damaged == 0) continue;
      const std::lock_guard lock(mutex_);
      if (std::exchange(counts_[index].corrupt, counts_[index].corrupt + damaged) != 0) continue;
      context_->report(LogLevel::warning,
                       fmt::format("{} has damaged {}; going on with the rest",
                                   reader_->input().name(), counts_[index].name));
    }
  }

  graph::FileOptions options_;
  graph::Context* context_ = nullptr;
  std::unique_ptr<MediaReader> reader_;
  std::vector<graph::TrackRef> tracks_;
  FrameLimit limit_;

  std::optional<Duration> start_;  // With end_, what one pass covers of the file's timeline.
  Duration end_{};
  Duration shift_{};  // The length of the earlier passes.
  std::optional<Instant> origin_;

  std::atomic<double> progress_ = 0;
  mutable std::mutex mutex_;
  std::vector<graph::StreamCounts> counts_;
};

}  // namespace

}  // namespace framewire::detail

std::unique_ptr<framewire::graph::Node> framewire::graph::make_file(FileOptions options) {
  return std::make_unique<detail::FileNode>(std::move(options));
}
