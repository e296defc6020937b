#include <algorithm>
#include <atomic>
#include <map>

#include "base/errors.hpp"
#include "framewire/frame_time.hpp"
#include "framewire/graph/nodes.hpp"
#include "nodes/failover_choice.hpp"
#include "nodes/presence.hpp"

namespace framewire::detail {

namespace {

using namespace std::chrono_literals;

/// An input's health is that of its lead track: its first video, or without one its first track.
/// An output track carries on across a switch if the two sources keep the same time; otherwise it
/// ends and starts anew, as a track's timestamps form one timeline.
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
      if (!leads && input == choice_.active() && choice_.is_healthy(input, clock()))
        end(track->name);
    } else {
      source.tracks[track->id] = track;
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
    pass(frame, start);
    held_up_ += now() - start;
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

    [[nodiscard]] std::optional<graph::TrackId> lead() const {
      for (const auto& [id, track] : tracks) {
        if (std::holds_alternative<VideoFormat>(track->format)) return id;
      }
      return tracks.empty() ? std::nullopt : std::optional(tracks.begin()->first);
    }
  };

  struct Output {
    graph::TrackRef track;
    graph::TrackRef source;  // Of the last frame, as are the next two.
    Timestamp timestamp{};
    Instant passed_at{};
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
    const auto& tracks = sources_[input].tracks;
    for (auto next = outputs_.begin(); next != outputs_.end();) {
      const std::string name = (next++)->first;
      const auto named = [&](const auto& entry) { return entry.second->name == name; };
      if (std::none_of(tracks.begin(), tracks.end(), named)) end(name);
    }
    for (const auto& [id, track] : tracks) output_for(*track);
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

  Output& output_for(const graph::Track& track) {
    Output& output = outputs_[track.name];
    if (!output.track) output.track = context_->add_track(track);
    return output;
  }

  void end(const std::string& name) {
    if (const auto ended = outputs_.extract(name)) context_->end_track(ended.mapped().track);
  }

  void pass(const graph::Frame& frame, Instant time) {
    Output& output = output_for(*frame.track);
    if (output.source != frame.track && !follow(output, frame, time)) return;
    output.source = frame.track;
    output.timestamp = frame.timestamp;
    output.passed_at = time;
    graph::Frame passed = frame.share();
    passed.track = output.track;
    context_->emit_frame(passed);
  }

  /// Fits the output to a frame of another track. Returns false if its time has been on air.
  bool follow(Output& output, const graph::Frame& frame, Instant time) {
    graph::Track track = *frame.track;
    const bool switches = output.source && output.source->id != track.id;
    const bool same_kind = track.format.index() == output.track->format.index();
    if (!same_kind || (switches && !keeps_time(output, frame.timestamp, time))) {
      context_->end_track(output.track);
      output.track = context_->add_track(std::move(track));
      return true;
    }
    if (switches && frame.timestamp <= output.timestamp) return false;
    track.id = output.track->id;
    if (switches || track.format != output.track->format ||
        track.attributes != output.track->attributes) {
      output.track = context_->change_track(std::move(track));
    }
    return true;
  }

  static bool keeps_time(const Output& output, Timestamp timestamp, Instant time) {
    // In floating point, as a peer's timestamps may be anything.
    using Seconds = std::chrono::duration<double>;
    const Seconds step =
        Seconds(timestamp.time_since_epoch()) - Seconds(output.timestamp.time_since_epoch());
    return std::chrono::abs(step - Seconds(time - output.passed_at)) < 250ms;
  }

  graph::FailoverOptions options_;
  graph::Context* context_ = nullptr;
  FailoverChoice choice_;
  std::map<graph::Input, Source> sources_;
  std::map<std::string, Output> outputs_;
  Duration held_up_{};
  bool has_frames_ = false;
  std::atomic<graph::Input> on_air_ = kNoInput;
};

}  // namespace

}  // namespace framewire::detail

std::unique_ptr<framewire::graph::Node> framewire::graph::make_failover(FailoverOptions options) {
  return std::make_unique<detail::FailoverNode>(options);
}
