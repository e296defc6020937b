#include <algorithm>
#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "framewire/graph/nodes.hpp"
#include "nodes/crossing.hpp"
#include "nodes/frame_limit.hpp"
#include "nodes/inbound_streams.hpp"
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
    std::unique_lock lock(mutex_);
    if (done_) return {};
    // Time spent in a slow consumer is not the sender's silence.
    const Instant time = std::exchange(was_idle_, true) ? now() : handled_at_;
    if (last_frame_ && time - last_frame_->passed_at >= kTailTime) done_ = true;
    if (last_frame_) return {};
    for (auto next = inbound_.all().begin(); next != inbound_.all().end();) {
      const auto& [id, inbound] = *next++;
      const Duration allowed =
          inbound.ended ? kLeastSilence : silence_allowed(inbound.track->format).value_or(kForever);
      if (inbound.orphaned || time - inbound.heard < allowed) continue;
      if (inbound.ended) {
        inbound_.end(*context_, id);
      } else {
        context_->stall_track(inbound.track,
                              fmt::format("stream \"{}\" has fallen silent", inbound.track->name));
      }
    }
    if (senders_.count() != 0 || time - alone_since_ < options_.timeout) return {};
    std::string problem = last_problem_;
    lock.unlock();  // The I/O thread, which gives the status, may be waiting for it.
    if (problem.empty()) problem = printable(receiver_->status().last_rejection);
    return fail(Errc::timed_out, "timed out after {} without a sender{}",
                describe_duration(options_.timeout), problem.empty() ? "" : " (" + problem + ")");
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
    const auto is_due = [this](const auto& entry) { return lacks_tail(entry.second); };
    if (last_frame_ && std::none_of(inbound_.all().begin(), inbound_.all().end(), is_due))
      done_ = true;
    if (done_) finished_.notify_one();
  }

  [[nodiscard]] bool lacks_tail(const Inbound& inbound) const {
    return last_frame_ && limit_.counts_video() && !inbound.orphaned && !inbound.ended &&
           !inbound.coverage.reaches(last_frame_->picture);
  }

  void take_tail(ConnectionEvent& event) { take(event); }

  void take_tail(auto& event) {
    const Inbound* inbound = inbound_.find(event.stream->id);
    if (inbound != nullptr && lacks_tail(*inbound)) take(event);
  }

  void take(const auto& /*other*/) {}

  void take(Arrival& arrival) {
    Inbound& inbound = inbound_for(*arrival.stream);
    if (last_frame_ && last_frame_->picture.ends_before(arrival.timestamp)) {
      inbound.ended = true;
      return;
    }
    if (const auto before = std::exchange(inbound.before_crash, {});
        before && expects_every_frame_) {
      Gap gap{arrival.stream, 0, before->missing_before(arrival.timestamp),
              DropReason::disconnected};
      if (gap.count != 0) take(gap);
    }
    inbound.heard = handled_at_;
    inbound.orphaned = false;
    tally_.count(inbound.row, arrival, handled_at_);
    const graph::Frame frame{inbound.track, std::move(arrival.payload), arrival.timestamp,
                             arrival.metadata, std::exchange(inbound.lost, 0)};
    context_->emit_frame(frame);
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
      Inbound* inbound = inbound_.find(event.stream->id);
      if (options_.stay && inbound != nullptr) {
        inbound->ended = true;
        inbound->heard = handled_at_;
      } else {
        inbound_.end(*context_, event.stream->id);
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
    last_problem_ = event.reason;
    for (auto& [id, inbound] : inbound_.all()) {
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
    if (Inbound* known = inbound_.find(stream.id)) return *known;
    Inbound& inbound = inbound_.add(*context_, stream, options_.pace);
    inbound.row = tally_.row_for(*inbound.track, stream);
    inbound.heard = handled_at_;
    limit_.add(*inbound.track);
    return inbound;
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
  InboundStreams inbound_;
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
