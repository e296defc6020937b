#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <map>
#include <mutex>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "framewire/graph/nodes.hpp"
#include "nodes/coverage.hpp"
#include "nodes/crossing.hpp"
#include "nodes/frame_limit.hpp"
#include "nodes/presence.hpp"
#include "nodes/receive_tally.hpp"
#include "nodes/silence.hpp"

namespace framewire::detail {

namespace {

using namespace std::chrono_literals;

/// How often the clock is looked at for stalls and timeouts. Payloads never wait for it.
constexpr Duration kWatchInterval = 100ms;
/// How long the sound and data of the last frame may take to follow it.
constexpr Duration kTailTime = 1s;

/// Where no consumer can block, events are handled on the I/O thread, which saves waking another
/// thread for each payload. Otherwise the node's own thread takes them from the receiver's queue.
class ReceiveNode final : public graph::Node {
 public:
  ReceiveNode(graph::ReceiveNodeOptions options, std::shared_ptr<Meeting> meeting,
              bool expects_every_frame)
      : options_(std::move(options)),
        meeting_(std::move(meeting)),
        expects_every_frame_(expects_every_frame),
        limit_(options_.frames) {}

  [[nodiscard]] graph::NodeTraits traits() const noexcept override {
    return {.type = "receive",
            .has_inputs = meeting_ != nullptr,
            .has_outputs = true,
            .has_thread = true};
  }

  Result<void> open(graph::Context& context) override {
    context_ = &context;
    return {};
  }

  Result<void> start() override {
    options_.receiver.on_event = nullptr;
    if (!context_->consumers_may_block()) {
      options_.receiver.on_event = [this](ReceiverEvent event) { handle(std::move(event)); };
    }
    alone_since_ = now();
    auto receiver = Receiver::open(context_->engine(), options_.receiver);
    FRAMEWIRE_TRY(receiver);
    receiver_.emplace(std::move(*receiver));
    if (meeting_) meeting_->urls = receiver_->listening_urls();
    return {};
  }

  void on_inputs_ended() override { sender_finished_ = true; }

  Result<void> run() override {
    // A sender in the same graph is still draining when the graph stops.
    while (!done_ && !(meeting_ ? sender_finished_.load() : context_->stopping())) {
      work_until(now() + kWatchInterval);
      FRAMEWIRE_TRY(watch());
    }
    return {};
  }

  // What had arrived counts as delivered at its sender, so it is passed on.
  Result<void> finish() override {
    if (!receiver_) return {};
    closing_ = true;
    receiver_->close();
    while (auto event = receiver_->next()) handle(std::move(*event));
    return {};
  }

  void describe(graph::NodeStatus& status) const override {
    if (!receiver_) return;
    status.listening_urls = receiver_->listening_urls();
    tally_.describe(receiver_->status(), status);
  }

 private:
  struct Inbound {
    graph::TrackRef track;
    PeerId sender{};
    std::string name{};  // At its sender.
    ReceiveTally::Row row = 0;
    Instant heard{};
    std::uint64_t lost = 0;
    Coverage coverage{};
    std::optional<Coverage> before_crash{};  // Of the stream that it carries on, until it begins.
    bool orphaned = false;  // Its sender is gone, so a new stream may take its name.
    bool ended = false;     // With `stay`: kept until it is known whether its sender is leaving.
  };

  struct Claim {
    std::string name;
    std::optional<Coverage> before_crash{};
  };

  /// The last frame of a limit. Streams travel apart, so what belongs to it may come after it.
  struct LastFrame {
    Coverage picture;
    Instant passed_at;
  };

  void work_until(Instant moment) {
    if (options_.receiver.on_event) {
      std::unique_lock lock(mutex_);
      finished_.wait_until(lock, moment, [this] { return done_.load(); });
      return;
    }
    for (Instant time = now(); time < moment && !done_; time = now()) {
      if (auto event = receiver_->next(moment - time)) handle(std::move(*event));
    }
  }

  Result<void> watch() {
    const std::lock_guard lock(mutex_);
    if (done_) return {};
    // Time spent in a slow consumer is not the sender's silence.
    const Instant time = std::exchange(was_idle_, true) ? now() : handled_at_;
    if (last_frame_ && time - last_frame_->passed_at >= kTailTime) done_ = true;
    if (last_frame_) return {};
    for (auto next = inbound_.begin(); next != inbound_.end();) {
      const auto entry = next++;
      const Inbound& inbound = entry->second;
      const Duration allowed =
          inbound.ended ? kLeastSilence : silence_allowed(inbound.track->format).value_or(kForever);
      if (inbound.orphaned || time - inbound.heard < allowed) continue;
      if (inbound.ended) {
        end(entry);
      } else {
        context_->stall_track(inbound.track,
                              fmt::format("stream \"{}\" has fallen silent", inbound.track->name));
      }
    }
    if (senders_.count() != 0 || time - alone_since_ < options_.timeout) return {};
    return fail(Errc::timed_out, "timed out after {} without a sender{}",
                describe_duration(options_.timeout), last_problem_);
  }

  void handle(ReceiverEvent event) {
    const std::lock_guard lock(mutex_);
    if (last_frame_ && done_) return;
    was_idle_ = false;
    handled_at_ = now();
    if (last_frame_) {
      std::visit([this](auto& kind) { take_tail(kind); }, event);
    } else {
      std::visit([this](auto& kind) { take(kind); }, event);
    }
    const auto is_due = [this](const auto& entry) { return lacks_tail(entry.first); };
    if (last_frame_ && std::none_of(inbound_.begin(), inbound_.end(), is_due)) done_ = true;
    if (done_) finished_.notify_one();
  }

  [[nodiscard]] bool lacks_tail(StreamId stream) const {
    const auto entry = inbound_.find(stream);
    if (entry == inbound_.end() || !limit_.counts_video()) return false;
    const Inbound& inbound = entry->second;
    return !inbound.orphaned && !inbound.ended && !inbound.coverage.reaches(last_frame_->picture);
  }

  void take_tail(ConnectionEvent& event) { take(event); }

  void take_tail(auto& event) {
    if (lacks_tail(event.stream->id)) take(event);
  }

  void take(const auto& /*other*/) {}

  void take(Arrival& arrival) {
    Inbound& inbound = inbound_for(*arrival.stream);
    if (last_frame_ && last_frame_->picture.ends_before(arrival.timestamp)) {
      inbound.ended = true;
      return;
    }
    if (const auto before = std::exchange(inbound.before_crash, {})) {
      Gap gap{arrival.stream, 0, before->missing_before(arrival.timestamp),
              DropReason::disconnected};
      if (gap.count != 0) take(gap);
    }
    inbound.heard = handled_at_;
    inbound.orphaned = false;
    tally_.count(inbound.row, arrival, handled_at_);
    const graph::Frame frame{inbound.track, std::move(arrival.payload), arrival.timestamp,
                             arrival.metadata, std::exchange(inbound.lost, 0)};
    context_->emit(frame);
    inbound.coverage.note(frame);
    limit_.count(*inbound.track);
    if (!last_frame_ && limit_.reached()) last_frame_ = {inbound.coverage, now()};
  }

  void take(Gap& gap) {
    Inbound& inbound = inbound_for(*gap.stream);
    tally_.count(inbound.row, gap);
    inbound.lost += gap.count;
    // One line a second at most: a receiver that is too slow has gaps all the time.
    if (handled_at_ < next_gap_warning_) return;
    next_gap_warning_ = handled_at_ + 1s;
    context_->report(LogLevel::warning,
                     fmt::format("stream \"{}\" lost {} payloads: {}", inbound.track->name,
                                 gap.count, to_string(gap.reason)));
  }

  void take(StreamEvent& event) {
    if (event.change == StreamChange::ended) {
      const auto entry = inbound_.find(event.stream->id);
      if (options_.stay && entry != inbound_.end()) {
        entry->second.ended = true;
        entry->second.heard = handled_at_;
      } else {
        end(entry);
      }
      return;
    }
    Inbound& inbound = inbound_for(*event.stream);
    if (event.change != StreamChange::format_changed) return;
    inbound.track =
        context_->change_track({inbound.track->id, inbound.track->name, event.stream->format,
                                event.stream->attributes, options_.pace});
    inbound.row = tally_.row_for(*inbound.track, *event.stream);
  }

  void take(ConnectionEvent& event) {
    if (closing_) return;
    context_->report(event.state, detail::describe("sender", event));
    const bool had_sender = senders_.count() != 0;
    senders_.update(event);
    tally_.set_reconnects(senders_.reconnects());
    last_problem_ = event.reason.empty() ? "" : " (" + event.reason + ")";
    for (auto& [id, inbound] : inbound_) {
      if (inbound.sender != event.peer) continue;
      inbound.orphaned = !is_up(event.state);
      if (inbound.orphaned) context_->stall_track(inbound.track, detail::describe("sender", event));
    }
    if (!had_sender || senders_.count() != 0) return;
    alone_since_ = handled_at_;
    if (event.state == ConnectionState::finished && !options_.stay) done_ = true;
  }

  /// A stream whose name was taken over while its sender was away gets a new track on its return.
  Inbound& inbound_for(const StreamInfo& stream) {
    if (const auto known = inbound_.find(stream.id); known != inbound_.end()) return known->second;
    const auto [name, before_crash] = claim(stream);
    const auto track =
        context_->add_track({{}, name, stream.format, stream.attributes, options_.pace});
    limit_.add(*track);
    names_[track->name] = stream.id;
    return inbound_[stream.id] = {
               track, stream.sender, stream.name, tally_.row_for(*track, stream), handled_at_, 0,
               {},    before_crash};
  }

  /// The first free one of NAME, NAME#2 and so on, ending an orphan that holds it, or
  /// the stream that this one follows at its sender.
  Claim claim(const StreamInfo& stream) {
    const std::string& wanted = stream.name;
    for (int number = 1;; ++number) {
      std::string name = number == 1 ? wanted : fmt::format("{}#{}", wanted, number);
      const auto taken = names_.find(name);
      if (taken == names_.end()) return {name};
      const auto holder = inbound_.find(taken->second);
      const bool follows = holder->second.sender == stream.sender && holder->first < stream.id &&
                           holder->second.name == wanted;
      if (holder->second.orphaned || holder->second.ended || follows) {
        const Inbound& old = holder->second;
        const bool crashed = expects_every_frame_ && old.orphaned && !old.ended;
        const auto before_crash =
            crashed ? std::optional(old.before_crash.value_or(old.coverage)) : std::nullopt;
        end(holder);
        return {name, before_crash};
      }
    }
  }

  void end(std::map<StreamId, Inbound>::iterator inbound) {
    if (inbound == inbound_.end()) return;
    context_->end_track(inbound->second.track);
    names_.erase(inbound->second.track->name);
    inbound_.erase(inbound);
  }

  graph::ReceiveNodeOptions options_;
  std::shared_ptr<Meeting> meeting_;
  /// What a relay held when it died had been confirmed to it, so only timestamps show that loss.
  bool expects_every_frame_;
  graph::Context* context_ = nullptr;
  ReceiveTally tally_;
  std::atomic<bool> done_ = false;
  std::atomic<bool> sender_finished_ = false;
  std::atomic<bool> closing_ = false;

  std::mutex mutex_;  // Guards what follows, between the I/O thread and the node's own.
  std::condition_variable finished_;
  FrameLimit limit_;
  std::optional<LastFrame> last_frame_;
  Presence senders_;
  std::map<StreamId, Inbound> inbound_;
  std::map<std::string, StreamId> names_;
  std::string last_problem_;
  Instant alone_since_{};
  Instant handled_at_{};
  Instant next_gap_warning_{};
  bool was_idle_ = true;

  std::optional<Receiver> receiver_;  // Last, so that its callbacks end first.
};

}  // namespace

std::unique_ptr<graph::Node> make_receiving_end(graph::ReceiveNodeOptions options,
                                                std::shared_ptr<Meeting> meeting) {
  const bool expects_every_frame = options.pace == graph::Pace::paced;
  return std::make_unique<ReceiveNode>(std::move(options), std::move(meeting), expects_every_frame);
}

}  // namespace framewire::detail

std::unique_ptr<framewire::graph::Node> framewire::graph::make_receive(ReceiveNodeOptions options) {
  return std::make_unique<detail::ReceiveNode>(std::move(options), nullptr, false);
}
