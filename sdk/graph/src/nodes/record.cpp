#include "nodes/record.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <optional>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "files/writer.hpp"
#include "framewire/graph/nodes.hpp"

namespace framewire::detail {

namespace {

enum class Holds : std::uint8_t { media, one_video, one_audio, one_ancillary, one_stream };

struct RecordingKind {
  std::string_view extension;
  Holds holds;
  std::string_view contents;
  std::unique_ptr<Writer> (*make)(OutputFile&, graph::Context&);
};

template <Container Kind>
std::unique_ptr<Writer> make_container(OutputFile& file, graph::Context& context) {
  return make_container_writer(Kind, file, context);
}

constexpr auto kRecordingKinds = std::to_array<RecordingKind>({
    {".nut", Holds::media, "video or audio", make_container<Container::nut>},
    {".mkv", Holds::media, "video or audio", make_container<Container::matroska>},
    {".mov", Holds::media, "video or audio", make_container<Container::mov>},
    {".y4m", Holds::one_video, "video", make_container<Container::y4m>},
    {".wav", Holds::one_audio, "audio", make_container<Container::wav>},
    {".raw", Holds::one_stream, "payload", make_raw_writer},
    {".png", Holds::one_video, "video", make_png_writer},
    {".riff", Holds::one_ancillary, "ancillary data", make_riff_writer},
});

Result<RecordingKind> kind_of(const graph::RecordOptions& options) {
  std::string extension = lower_case(std::filesystem::path(options.path).extension().string());
  if (options.path == "-") extension = ".nut";
  if (!options.extension.empty()) extension = '.' + lower_case(options.extension);
  std::string known;
  for (const RecordingKind& kind : kRecordingKinds) {
    if (kind.extension == extension) return kind;
    known.append(known.empty() ? "" : ", ").append(kind.extension);
  }
  return fail(Errc::invalid_argument, "cannot record to \"{}\": its name must end in one of {}",
              options.path, known);
}

bool fits(Holds holds, const Format& format) {
  const bool video = std::holds_alternative<VideoFormat>(format);
  const bool audio = std::holds_alternative<AudioFormat>(format);
  switch (holds) {
    case Holds::media: return video || audio;
    case Holds::one_video: return video;
    case Holds::one_audio: return audio;
    case Holds::one_ancillary: return std::holds_alternative<AncillaryFormat>(format);
    case Holds::one_stream: return true;
  }
  return false;
}

class RecordNode final : public graph::Node {
 public:
  explicit RecordNode(graph::RecordOptions options) : options_(std::move(options)) {}

  [[nodiscard]] graph::NodeTraits traits() const noexcept override {
    return {.type = "record", .has_inputs = true};
  }

  Result<void> open(graph::Context& context) override {
    context_ = &context;
    const auto kind = kind_of(options_);
    FRAMEWIRE_TRY(kind);
    kind_ = *kind;
    FRAMEWIRE_TRY(file_.open(options_.path, options_.overwrite));
    writer_ = kind_.make(file_, context);
    return {};
  }

  Result<void> on_track(graph::Input input, const graph::TrackRef& track,
                        graph::TrackChange change) override {
    if (change == graph::TrackChange::added) choose(*track);
    if (!takes(*track)) return {};
    if (change == graph::TrackChange::ended) chosen_.reset();
    return writer_->on_track(input, track, change);
  }

  Result<void> on_frame(graph::Input /*input*/, const graph::Frame& frame) override {
    saw_frames_ = true;
    if (!takes(*frame.track)) return {};
    took_frames_ = true;
    return writer_->write(frame);
  }

  Result<void> finish() override {
    const auto finished = writer_->finish();
    const auto closed = file_.close();
    FRAMEWIRE_TRY(finished);
    FRAMEWIRE_TRY(closed);
    if (took_frames_ || !saw_frames_) return {};
    return fail(Errc::unsupported, "{} was not written, as no {} arrived", file_.name(),
                kind_.contents);
  }

  void describe(graph::NodeStatus& status) const override { writer_->describe(status); }

 private:
  [[nodiscard]] bool takes(const graph::Track& track) const {
    return kind_.holds == Holds::media ? fits(kind_.holds, track.format) : track.id == chosen_;
  }

  /// A file of one stream takes the first that fits, and later those that carry on its name.
  void choose(const graph::Track& track) {
    if (fits(kind_.holds, track.format) && !chosen_ && name_.value_or(track.name) == track.name) {
      chosen_ = track.id;
      name_ = track.name;
    }
    if (takes(track) || kind_.holds == Holds::one_ancillary) return;
    if (options_.ignore_ancillary && std::holds_alternative<AncillaryFormat>(track.format)) return;
    context_->report(LogLevel::info,
                     fmt::format("{} does not hold stream \"{}\"", file_.name(), track.name));
  }

  graph::RecordOptions options_;
  graph::Context* context_ = nullptr;
  RecordingKind kind_{};
  OutputFile file_;
  std::unique_ptr<Writer> writer_;
  std::optional<graph::TrackId> chosen_;
  std::optional<std::string> name_;
  bool saw_frames_ = false;
  bool took_frames_ = false;
};

}  // namespace

Result<void> check_recording(const graph::RecordOptions& options, std::span<const Format> formats) {
  const auto kind = kind_of(options);
  FRAMEWIRE_TRY(kind);
  const auto is_held = [&](const Format& format) { return fits(kind->holds, format); };
  if (formats.empty() || std::any_of(formats.begin(), formats.end(), is_held)) return {};
  return fail(Errc::unsupported, "a {} file holds {}, and none comes to it", kind->extension,
              kind->contents);
}

}  // namespace framewire::detail

std::unique_ptr<framewire::graph::Node> framewire::graph::make_record(RecordOptions options) {
  return std::make_unique<detail::RecordNode>(std::move(options));
}
