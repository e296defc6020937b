#include <algorithm>
#include <atomic>
#include <map>

#include "base/errors.hpp"
#include "framewire/frame_time.hpp"
#include "framewire/graph/nodes.hpp"
#include "framewire/timeline.hpp"
#include "nodes/failover_choice.hpp"
#include "nodes/passing.hpp"
#include "nodes/presence.hpp"

namespace framewire::detail {

namespace {

using namespace std::chrono_literals;

/// An input's health is that of its lead track: its first video, or if it has had none its first
/// track. The output tracks carry on across a switch if the two sources keep the same time;
/// otherwise all of them end and start anew together, as a track's timestamps form one timeline.
class FailoverNode final : public graph::Node {
 public:
  explicit FailoverNode(graph::FailoverOptions options)
      : options_(options), choice_(options.revert_after) {}

  [[nodiscard]] graph::NodeTraits traits() const noexcept override {
    return {.type = "failover",
            .has_inputs = true,
            .has_outputs = true,
            .may_block = false,
            .survives_stalls = true};
  }

  Result<void> open(graph::Context& context) override {
    context_ = &context;
    return {};
  }

  Result<void> on_track(graph::Input input, const graph::TrackRef& track,
                        graph::TrackChange change) override {
    Source& source = sources_[input];
    const bool leads = source.lead() == track->id;
    if (change == graph::TrackChange::ended) {
      source.tracks.erase(track->id);
      source.has_had_video &= !source.tracks.empty();
      if (input == choice_.active()) note_loss_at_end(*track);
      if (!leads && input == choice_.active() && choice_.is_healthy(input, clock()))
        end(track->name);
    } else {
      source.tracks[track->id] = track;
      source.has_had_video |= std::holds_alternative<VideoFormat>(track->format);
    }
    // Consumers learn of the tracks before any frame, whichever input is there first.
    if (change == graph::TrackChange::added && (input == choice_.active() || !has_frames_)) {
      output_for(*track);
    }
    if (leads && (change == graph::TrackChange::stalled || change == graph::TrackChange::ended)) {
      source.stalled = source.stalled || change == graph::TrackChange::stalled;
      choice_.lost(input);
      stall_if_none_is_left();
    }
    return {};
  }

  Result<void> on_frame(graph::Input input, const graph::Frame& frame) override {
    has_frames_ = true;
    Source& source = sources_[input];
    if (source.lead() == frame.track->id) {
      source.stalled = false;
      choice_.heard(input, clock(), silence(frame.track->format));
    }
    // Any track may begin the switch, as a frame's sound may come before its picture.
    const graph::Input before = choice_.active();
    if (choice_.offer(input, clock())) take_over(before, input);
    if (input != choice_.active()) return {};
    on_air_ = input;
    const Instant start = now();
    pass(input, frame, start);
    held_up_ += now() - start;
    return {};
  }

  Result<void> finish() override {
    for (const auto& [name, output] : outputs_) end_track(output);
    return {};
  }

  void describe(graph::NodeStatus& status) const override {
    if (const graph::Input input = on_air_; input != kNoInput) status.active_input = input;
  }

 private:
  static constexpr graph::Input kNoInput = ~graph::Input{0};

  struct Source {
    std::map<graph::TrackId, graph::TrackRef> tracks;
    bool stalled = false;
    bool has_had_video = false;  // Since it last had no track at all.

    [[nodiscard]] const graph::Track* named(const std::string& name) const {
      for (const auto& [id, track] : tracks) {
        if (track->name == name) return track.get();
      }
      return nullptr;
    }

    [[nodiscard]] std::optional<graph::TrackId> lead() const {
      for (const auto& [id, track] : tracks) {
        if (std::holds_alternative<VideoFormat>(track->format)) return id;
      }
      if (tracks.empty() || has_had_video) return std::nullopt;
      return tracks.begin()->first;
    }
  };

  struct Output {
    graph::TrackRef track;
    graph::TrackRef source{};  // Of the last frame, as are the next two.
    Timestamp timestamp{};
    Duration lateness{};
    graph::Loss lost{};            // At the end of a track that was on air, and not yet passed on.
    bool is_after_switch = false;  // Its input has had no frame on air yet.
    bool is_anew = false;          // It follows a track on another clock, and has had no frame yet.
  };

  /// It stands still while a consumer holds the node up, when no input can be heard.
  [[nodiscard]] Instant clock() const { return now() - held_up_; }

  [[nodiscard]] Duration silence(const Format& format) const {
    const auto* video = std::get_if<VideoFormat>(&format);
    const Duration frames = video != nullptr ? frame_offset(video->rate, 3) : Duration::zero();
    return options_.silence.value_or(std::clamp<Duration>(frames, 100ms, 1h));
  }

  void take_over(graph::Input before, graph::Input input) {
    const bool reverts = choice_.is_healthy(before, clock());
    context_->report(reverts ? LogLevel::info : LogLevel::warning,
                     reverts ? fmt::format("input {} is on air, as it is healthy again", input + 1)
                             : fmt::format("input {} is on air, as input {} has no frames",
                                           input + 1, before + 1));
    const Source& source = sources_[input];
    for (auto next = outputs_.begin(); next != outputs_.end();) {
      const std::string name = (next++)->first;
      if (source.named(name) == nullptr) end(name);
    }
    for (const auto& [id, track] : source.tracks) output_for(*track).is_after_switch = true;
  }

  void stall_if_none_is_left() {
    const auto has_stalled = [](const auto& entry) { return entry.second.stalled; };
    const bool all_ended = std::all_of(sources_.begin(), sources_.end(), [](const auto& entry) {
      return entry.second.tracks.empty();
    });
    if (choice_.first_healthy(clock()) || all_ended) return;
    if (std::none_of(sources_.begin(), sources_.end(), has_stalled)) return;
    for (const auto& [name, output] : outputs_) {
      context_->stall_track(output.track, "no input is healthy");
    }
  }

  /// An output's frames come from any input, so their numbers are no input's.
  static graph::Track as_output(graph::Track track, graph::TrackId id = {}) {
    track.id = id;
    track.lineage.reset();
    return track;
  }

  Output& output_for(const graph::Track& track) {
    Output& output = outputs_[track.name];
    if (!output.track) output.track = context_->add_track(as_output(track));
    return output;
  }

  void end(const std::string& name) {
    timeline_.forget(name);
    if (const auto ended = outputs_.extract(name)) end_track(ended.mapped());
  }

  void end_track(const Output& output) { end_with_loss(*context_, output.track, output.lost); }

  void note_loss_at_end(const graph::Track& track) {
    const auto output = outputs_.find(track.name);
    if (output != outputs_.end()) add_loss(output->second.lost, track.lost_at_end);
  }

  void pass(graph::Input input, const graph::Frame& frame, Instant time) {
    Output& output = output_for(*frame.track);
    if (output.source != frame.track && !follow(input, output, frame, time)) return;
    output.source = frame.track;
    output.timestamp = frame.timestamp;
    // Each output is a clock of its own here: one stream may be delayed against another.
    output.lateness = timeline_
                          .place({.stream = output.track->name,
                                  .origin = static_cast<std::uint64_t>(output.track->id),
                                  .timestamp = frame.timestamp,
                                  .arrived = time})
                          .lateness;
    graph::Frame passed = frame.share();
    passed.track = output.track;
    passed.discontinuity = std::exchange(output.is_anew, false);
    // What an input lost while it was off air is not missing from the output.
    if (std::exchange(output.is_after_switch, false)) passed.lost_before = 0;
    if (passed.lost_before == 0) passed.lost_reason = output.lost.reason;
    passed.lost_before += std::exchange(output.lost, {}).count;
    context_->emit_frame(passed);
  }

  /// Fits the output to a frame of another track. Returns false if its time has been on air.
  bool follow(graph::Input input, Output& output, const graph::Frame& frame, Instant time) {
    const graph::Track& track = *frame.track;
    const bool switches = output.source && output.source->id != track.id;
    const bool same_kind = track.format.index() == output.track->format.index();
    if (!same_kind || (switches && !keeps_time(output, frame.timestamp, time))) {
      start_anew(sources_[input]);
      return true;
    }
    if (switches && frame.timestamp <= output.timestamp) return false;
    if (switches || track.format != output.track->format ||
        track.attributes != output.track->attributes) {
      output.track = context_->change_track(as_output(track, output.track->id));
    }
    return true;
  }

  [[nodiscard]] bool keeps_time(const Output& output, Timestamp timestamp, Instant time) const {
    constexpr Duration kSameTimeWithin = 250ms;
    const auto mapping = timeline_.mapping(output.track->name);
    // After a source that has run ahead, all frames would count as having been on air.
    return mapping && output.lateness > -kSameTimeWithin &&
           mapping->agrees_with({timestamp, time}, kSameTimeWithin);
  }

  /// All end before any begins, so that consumers never see sound and picture on different clocks.
  void start_anew(const Source& source) {
    for (const auto& [name, output] : outputs_) end_track(output);
    for (auto& [name, output] : outputs_) {
      const graph::Track* track = source.named(name);
      output = {.track = context_->add_track(as_output(track != nullptr ? *track : *output.track)),
                .is_after_switch = output.is_after_switch,
                .is_anew = true};
    }
  }

  graph::FailoverOptions options_;
  graph::Context* context_ = nullptr;
  FailoverChoice choice_;
  std::map<graph::Input, Source> sources_;
  std::map<std::string, Output> outputs_;
  Timeline timeline_;  // Of the outputs.
  Duration held_up_{};
  bool has_frames_ = false;
  std::atomic<graph::Input> on_air_ = kNoInput;
};

}  // namespace

}  // namespace framewire::detail

std::unique_ptr<framewire::graph::Node> framewire::graph::make_failover(FailoverOptions options) {
  return std::make_unique<detail::FailoverNode>(options);
}
