#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "files/recorded_stream.hpp"
#include "framewire/cdi_profile.hpp"

namespace framewire::detail {

namespace {

using graph::TrackChange;

/// A copy, since holding the original would hold up its sender.
graph::Frame copy_of(const graph::Frame& frame) {
  const auto bytes = std::make_shared<std::vector<std::byte>>(frame.payload.size_bytes() +
                                                              AV_INPUT_BUFFER_PADDING_SIZE);
  const Segment segment(bytes->data(), frame.payload.copy_to(*bytes));
  return {frame.track, Payload::wrap({&segment, 1}, bytes), frame.timestamp};
}

/// Whether frames of one format lose their size, rate or channels when they are stored as another.
bool is_reshaped(const Format& from, const Format& to) {
  if (const auto* video = std::get_if<VideoFormat>(&from)) {
    const auto& stored = std::get<VideoFormat>(to);
    return video->width != stored.width || video->height != stored.height;
  }
  const auto& audio = std::get<AudioFormat>(from);
  const auto& stored = std::get<AudioFormat>(to);
  return audio.sample_rate != stored.sample_rate || audio.channels != stored.channels;
}

/// A container's streams are fixed by its header, so the first few frames are held back until the
/// tracks and their starting time are known. A later track carries on the ended one of its name.
class ContainerWriter final : public Writer {
 public:
  ContainerWriter(Container container, OutputFile& file, graph::Context& context)
      : container_(container), file_(file), context_(context), muxer_(file) {}

  Result<void> on_track(const graph::TrackRef& track, TrackChange change) override {
    if (change == TrackChange::added && !begun_) announced_[track->id] = track;
    if (change == TrackChange::stalled || change == TrackChange::ended) FRAMEWIRE_TRY(begin());
    if (change != TrackChange::ended) return {};
    announced_.erase(track->id);
    for (Slot& slot : slots_) {
      if (slot.track->id == track->id) slot.vacant = true;
    }
    return {};
  }

  Result<void> write(const graph::Frame& frame) override {
    if (begun_) return store(frame);
    held_.push_back(copy_of(frame));
    held_bytes_ += frame.payload.size_bytes();
    const bool all_heard =
        std::all_of(announced_.begin(), announced_.end(),
                    [&](const auto& track) { return first_held(track.first) != nullptr; });
    // An AWS CDI peer announces nothing: each of its streams shows only with its first payload.
    const std::size_t least = frame.track->attributes.contains(cdi::kStreamIdAttribute) ? 48 : 3;
    const bool enough = held_.size() >= (all_heard ? least : 256) || held_bytes_ >= (128U << 20U);
    return enough ? begin() : Result<void>();
  }

  Result<void> finish() override {
    FRAMEWIRE_TRY(begin());
    return muxer_.finish();
  }

  void describe(graph::NodeStatus& status) const override {
    const std::lock_guard lock(mutex_);
    for (const auto& [name, counts] : left_out_) status.streams.push_back(counts);
  }

 private:
  struct Slot {
    RecordedStream stream;
    graph::TrackRef track;
    bool vacant = false;
    std::uint64_t take = 0;  // Which of its source's starts it last recorded.
  };

  [[nodiscard]] const graph::Frame* first_held(graph::TrackId track) const {
    const auto frame = std::find_if(held_.begin(), held_.end(), [&](const graph::Frame& held) {
      return held.track->id == track;
    });
    return frame != held_.end() ? &*frame : nullptr;
  }

  Result<void> begin() {
    if (held_.empty()) return {};
    begun_ = true;
    const Result<void> header = write_header();
    const std::vector<graph::Frame> held = std::exchange(held_, {});
    FRAMEWIRE_TRY(header);
    // A file's own times are kept in NUT; everything else starts at zero.
    const bool keeps_times =
        container_ == Container::nut && held[0].track->attributes.contains(kTimeBaseAttribute);
    origin_ = keeps_times ? Timestamp() : Timestamp::max();
    for (const graph::Frame& frame : held) origin_ = std::min(origin_, frame.timestamp);
    for (const graph::Frame& frame : held) FRAMEWIRE_TRY(store(frame));
    return {};
  }

  Result<void> write_header() {
    FRAMEWIRE_TRY(muxer_.open(container_));
    for (const auto& [id, announced] : announced_) {
      const graph::Frame* first = first_held(id);
      const graph::TrackRef& track = first != nullptr ? first->track : announced;
      auto stream = RecordedStream::add(muxer_, container_, *track);
      FRAMEWIRE_TRY(stream);
      slots_.push_back({std::move(*stream), track});
    }
    return muxer_.write_header();
  }

  Result<void> store(const graph::Frame& frame) {
    auto slot = std::find_if(slots_.begin(), slots_.end(),
                             [&](const Slot& taken) { return taken.track->id == frame.track->id; });
    if (slot == slots_.end()) slot = carry_on(frame);
    if (slot == slots_.end()) {
      leave_out(*frame.track);
      return {};
    }
    if (slot->track != frame.track && is_reshaped(frame.track->format, slot->track->format) &&
        is_reshaped(frame.track->format, slot->stream.format())) {
      context_.report(LogLevel::info,
                      fmt::format("stream \"{}\" is now {}; {} keeps its first format",
                                  frame.track->name, to_string(frame.track->format), file_.name()));
    }
    slot->track = frame.track;
    return slot->stream.write(frame, origin_);
  }

  /// The first track of a restarted source moves the origin, so that it follows what is recorded.
  /// The source's other tracks then keep their distance from it.
  std::vector<Slot>::iterator carry_on(const graph::Frame& frame) {
    const auto slot = std::find_if(slots_.begin(), slots_.end(), [&](const Slot& old) {
      return old.vacant && old.track->name == frame.track->name &&
             old.track->format.index() == frame.track->format.index();
    });
    if (slot == slots_.end()) return slot;
    if (slot->take == take_) {
      ++take_;
      Duration end{};
      for (const Slot& recorded : slots_) end = std::max(end, recorded.stream.end());
      origin_ = Timestamp(
          Duration(av_sat_sub64(frame.timestamp.time_since_epoch().count(), end.count())));
    }
    slot->take = take_;
    slot->vacant = false;
    return slot;
  }

  void leave_out(const graph::Track& track) {
    const std::lock_guard lock(mutex_);
    graph::StreamCounts& counts = left_out_[track.name];
    if (counts.dropped++ != 0) return;
    counts.name = track.name;
    counts.format = track.format;
    context_.report(LogLevel::warning,
                    fmt::format("stream \"{}\" began after {} did, and cannot be added to it",
                                track.name, file_.name()));
  }

  Container container_;
  OutputFile& file_;
  graph::Context& context_;
  Muxer muxer_;

  bool begun_ = false;
  std::map<graph::TrackId, graph::TrackRef> announced_;
  std::vector<graph::Frame> held_;
  std::uint64_t held_bytes_ = 0;

  std::vector<Slot> slots_;
  Timestamp origin_{};
  std::uint64_t take_ = 0;

  mutable std::mutex mutex_;
  std::map<std::string, graph::StreamCounts> left_out_;
};

}  // namespace

std::unique_ptr<Writer> make_container_writer(Container container, OutputFile& file,
                                              graph::Context& context) {
  return std::make_unique<ContainerWriter>(container, file, context);
}

}  // namespace framewire::detail
