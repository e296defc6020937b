#include <algorithm>
#include <map>
#include <mutex>
#include <vector>

#include "base/text.hpp"
#include "files/recorded_stream.hpp"
#include "files/recording_timeline.hpp"
#include "framewire/cdi_profile.hpp"

namespace framewire::detail {

namespace {

using graph::TrackChange;

/// A copy, since holding the original would hold up its sender.
graph::Frame copy_of(const graph::Frame& frame) {
  const auto bytes = std::make_shared<std::vector<std::byte>>(frame.payload.size_bytes() +
                                                              AV_INPUT_BUFFER_PADDING_SIZE);
  const Segment segment(bytes->data(), frame.payload.copy_to(*bytes));
  return {.track = frame.track,
          .payload = Payload::wrap({&segment, 1}, bytes),
          .timestamp = frame.timestamp,
          .discontinuity = frame.discontinuity};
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
/// tracks and their starting time are known. A later track carries on the ended one of its name,
/// and is held back likewise, so that a restarted source begins with its earliest frame.
class ContainerWriter final : public Writer {
 public:
  ContainerWriter(Container container, OutputFile& file, graph::Context& context)
      : container_(container), file_(file), context_(context), muxer_(file) {}

  Result<void> on_track(graph::Input input, const graph::TrackRef& track,
                        TrackChange change) override {
    if (change == TrackChange::added) unplaced_[track->id] = {track, input};
    if (change == TrackChange::stalled || change == TrackChange::ended) FRAMEWIRE_TRY(release());
    if (change != TrackChange::ended) return {};
    unplaced_.erase(track->id);
    if (Slot* slot = slot_of(*track)) {
      slot->vacant = true;
      timeline_.end(slot->index);
    }
    return {};
  }

  Result<void> write(const graph::Frame& frame) override {
    if (!unplaced_.contains(frame.track->id)) return store(frame);
    held_.push_back(copy_of(frame));
    held_bytes_ += frame.payload.size_bytes();
    const bool all_heard = std::ranges::all_of(
        unplaced_, [&](const auto& track) { return first_held(track.first) != nullptr; });
    const std::size_t least = frames_until_all_are_announced(*frame.track);
    const bool enough = held_.size() >= (all_heard ? least : 256) || held_bytes_ >= (128U << 20U);
    return enough ? release() : Result<void>();
  }

  Result<void> finish() override {
    FRAMEWIRE_TRY(release());
    return muxer_.finish();
  }

  void describe(graph::NodeStatus& status) const override {
    const std::lock_guard lock(mutex_);
    for (const auto& [name, counts] : left_out_) status.streams.push_back(counts);
  }

 private:
  struct Slot {
    std::size_t index;
    RecordedStream stream;
    graph::TrackRef track;
    bool vacant = false;
    bool has_frames = false;
  };

  struct Unplaced {
    graph::TrackRef track;
    graph::Input input = 0;
  };

  [[nodiscard]] std::size_t frames_until_all_are_announced(const graph::Track& track) const {
    // An AWS CDI peer announces nothing: each of its streams shows only with its first payload.
    if (track.attributes.contains(cdi::kStreamIdAttribute)) return 48;
    // A file's first pictures, as many as its stream is deep, can overtake the news of its sound.
    return !begun_ && track.attributes.contains(kTimeBaseAttribute) ? 16 : 3;
  }

  [[nodiscard]] const graph::Frame* first_held(graph::TrackId track) const {
    const auto frame = std::find_if(held_.begin(), held_.end(), [&](const graph::Frame& held) {
      return held.track->id == track;
    });
    return frame != held_.end() ? &*frame : nullptr;
  }

  Slot* slot_of(const graph::Track& track) {
    const auto slot =
        std::ranges::find(slots_, track.id, [](const Slot& taken) { return taken.track->id; });
    return slot != slots_.end() ? &*slot : nullptr;
  }

  Slot* vacancy_for(const graph::Track& track) {
    const auto slot = std::ranges::find_if(slots_, [&](const Slot& old) {
      return old.vacant && old.track->name == track.name &&
             old.track->format.index() == track.format.index();
    });
    return slot != slots_.end() ? &*slot : nullptr;
  }

  [[nodiscard]] Instant end() const {
    Instant end{};
    for (const Slot& slot : slots_) end = std::max(end, slot.stream.end());
    return end;
  }

  /// Gives the tracks of the frames that are held their places, and writes those frames.
  Result<void> release() {
    if (held_.empty()) return {};
    const bool is_first = !std::exchange(begun_, true);
    const Result<void> header = is_first ? write_header() : Result<void>();
    const std::vector<graph::Frame> held = std::exchange(held_, {});
    held_bytes_ = 0;
    FRAMEWIRE_TRY(header);

    std::vector<const graph::Frame*> by_time;
    by_time.reserve(held.size());
    for (const graph::Frame& frame : held) by_time.push_back(&frame);
    std::ranges::sort(by_time, {}, &graph::Frame::timestamp);
    // A file's own times are kept in NUT; everything else starts at zero.
    const bool keeps_times = is_first && container_ == Container::nut &&
                             std::ranges::all_of(slots_, [](const Slot& slot) {
                               return slot.track->attributes.contains(kTimeBaseAttribute);
                             });
    const Instant own_time(by_time.front()->timestamp.time_since_epoch());
    const Instant start = keeps_times ? std::max(own_time, Instant()) : end();
    for (const graph::Frame* frame : by_time) place(*frame, start);
    for (const graph::Frame& frame : held) FRAMEWIRE_TRY(store(frame));
    return {};
  }

  Result<void> write_header() {
    FRAMEWIRE_TRY(muxer_.open(container_));
    for (const auto& [id, announced] : unplaced_) {
      const graph::Frame* first = first_held(id);
      const graph::TrackRef& track = first != nullptr ? first->track : announced.track;
      auto stream = RecordedStream::add(muxer_, container_, *track);
      FRAMEWIRE_TRY(stream);
      slots_.push_back({slots_.size(), std::move(*stream), track});
    }
    FRAMEWIRE_TRY(muxer_.write_header());
    for (const Slot& slot : slots_)
      longest_gap_ = std::min(longest_gap_, slot.stream.longest_gap());
    return {};
  }

  /// Places a track by its earliest frame. Without a slot, its frames will be left out.
  void place(const graph::Frame& frame, Instant start) {
    const auto unplaced = unplaced_.extract(frame.track->id);
    Slot* slot = slot_of(*frame.track);
    if (slot == nullptr) slot = vacancy_for(*frame.track);
    if (!unplaced || slot == nullptr) return;
    // How far a source that keeps no time has got says nothing about when another one began.
    const auto is_unpaced = [](const Slot& any) { return any.track->pace == graph::Pace::unpaced; };
    if (!slot->has_frames && end() != Instant() && std::ranges::any_of(slots_, is_unpaced)) {
      start = Instant();
    }
    const auto& before = slot->track->lineage;
    const auto& lineage = frame.track->lineage;
    timeline_.begin(slot->index, {.input = unplaced.mapped().input,
                                  .lineage = lineage,
                                  .timestamp = frame.timestamp,
                                  .start = start,
                                  .stream_end = slot->stream.end(),
                                  .carries_on = before && lineage && !frame.discontinuity &&
                                                lineage->is_same_stream(*before)});
    note_format(*slot, frame.track);
    slot->vacant = false;
    slot->has_frames = true;
  }

  Result<void> store(const graph::Frame& frame) {
    Slot* slot = slot_of(*frame.track);
    if (slot == nullptr) {
      leave_out(*frame.track);
      return {};
    }
    note_format(*slot, frame.track);
    shorten_gap(*slot, frame.timestamp);
    return slot->stream.write(frame, timeline_.follow(slot->index, frame.timestamp));
  }

  /// The second that remains is room for the source's other streams, which may resume earlier.
  void shorten_gap(const Slot& slot, Timestamp timestamp) {
    if (longest_gap_ == kForever) return;
    const Instant time = timeline_.mapping(slot.index).local_time(timestamp);
    if (time <= end() || time - end() <= longest_gap_) return;
    context_.report(LogLevel::info,
                    fmt::format("stream \"{}\" has a gap of {}, which is too long for {}; it is "
                                "shortened to a second",
                                slot.track->name, describe_duration(time - end()), file_.name()));
    timeline_.move(slot.index, timestamp, end() + std::chrono::seconds(1));
  }

  void note_format(Slot& slot, const graph::TrackRef& track) {
    if (slot.track != track && is_reshaped(track->format, slot.track->format) &&
        is_reshaped(track->format, slot.stream.format())) {
      context_.report(LogLevel::info,
                      fmt::format("stream \"{}\" is now {}; {} keeps its first format", track->name,
                                  to_string(track->format), file_.name()));
    }
    slot.track = track;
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
  std::map<graph::TrackId, Unplaced> unplaced_;
  std::vector<graph::Frame> held_;
  std::uint64_t held_bytes_ = 0;

  std::vector<Slot> slots_;
  RecordingTimeline timeline_;
  Duration longest_gap_ = kForever;

  mutable std::mutex mutex_;
  std::map<std::string, graph::StreamCounts> left_out_;
};

}  // namespace

std::unique_ptr<Writer> make_container_writer(Container container, OutputFile& file,
                                              graph::Context& context) {
  return std::make_unique<ContainerWriter>(container, file, context);
}

}  // namespace framewire::detail
