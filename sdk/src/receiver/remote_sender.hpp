#pragma once

#include <deque>
#include <map>
#include <vector>

#include "connection/history.hpp"
#include "connection/peer_tracker.hpp"
#include "io/loop.hpp"
#include "receiver/budget.hpp"
#include "receiver/inbound_stream.hpp"

namespace framewire::detail {

/// What all of a receiver's senders share.
struct ReceiverContext {
  SharedReceiverState& shared;
  const Loop& loop;
  const Logger& logger;
  Budget budget;
  std::uint64_t next_stream = 1;
  std::uint64_t next_source = 1;
  ForgottenStreams forgotten{};
};

/// A receiver's record of one run of a sender: its connections, its streams and its share of the
/// memory.
class RemoteSender final : public SenderRecord, Pinned {
 public:
  RemoteSender(ReceiverContext& common, const PortContext& context, PeerId id, const PeerInfo& peer,
               const std::string& url);

  void on_up(Downlink& link, const PeerInfo& peer);
  void on_down(Downlink& link, const Departure& departure);
  Result<void> send_message(std::span<const std::byte> bytes);

  void confirm(const StreamInfo& stream, std::uint64_t sequence);

  /// The sender is not coming back.
  void end_streams();
  void compact();
  /// Hands its counts on and gives its source up, before it is destroyed.
  void forget();

  /// Null while it is superseded and has not been heard from.
  [[nodiscard]] const std::shared_ptr<LastingSource>& source() const noexcept { return source_; }
  /// The first that it stood for, to which it returns when that is vacant.
  [[nodiscard]] const std::shared_ptr<LastingSource>& home() const noexcept { return home_; }
  /// Becomes the next incarnation of `source`, or if that is null the first of a new one.
  void stand_for(std::shared_ptr<LastingSource> source);
  /// Goes back to its first source if no connected sender has that, or else to one of its own.
  void come_back();
  /// Gives its source up.
  std::shared_ptr<LastingSource> supersede();
  void send_tally();

  /// Asks it for a sign of life, unless it has been asked `since`.
  void challenge(Instant since);
  /// When it was asked for one that it has not given, if it was.
  [[nodiscard]] std::optional<Instant> silent_since() const;

  Result<std::unique_ptr<StreamInput>> open(StreamOffer offer) override;
  void keep_only(std::span<const std::uint64_t> open_streams,
                 const StreamHistory& history) override;
  [[nodiscard]] Result<void> check_backlog() const override;

  PeerTracker& tracker() noexcept { return tracker_; }
  [[nodiscard]] const PeerTracker& tracker() const noexcept { return tracker_; }
  [[nodiscard]] std::uint8_t path_count() const noexcept { return path_count_; }
  void add_status(Status& status) const;

  // For its admissions.
  [[nodiscard]] const ReceiverOptions& options() const { return common_.shared.options; }
  /// The sender's own, then the receiver's.
  [[nodiscard]] std::array<const Budget*, 2> budgets() const { return {&budget_, &common_.budget}; }
  [[nodiscard]] Instant now() const { return common_.loop.now(); }
  /// Due before any of its streams reports anything: a superseded one is resumed first.
  void resume();
  void on_refused(const StreamInfo& stream, const Error& reason);
  void on_ended(std::uint64_t stream);

 private:
  struct Ended {
    std::uint64_t number = 0;
    std::shared_ptr<InboundStream> stream;  // Its last payloads may be yet to be taken.
  };

  ReceiverContext& common_;
  Notifier notifier_;
  PeerTracker tracker_;
  std::uint8_t path_count_;
  Budget budget_;
  std::vector<Downlink*> links_;
  std::map<std::uint64_t, std::shared_ptr<InboundStream>> streams_;  // By the sender's numbers.
  std::deque<Ended> ended_;
  std::deque<StreamStatus> past_limit_;  // The latest streams for which there was no room.
  Instant next_refusal_log_;

  std::shared_ptr<LastingSource> source_;
  std::shared_ptr<LastingSource> home_;
  SourceId last_source_{};
  bool has_superseded_streams_ = false;
  Tally sent_tally_;
  std::optional<Instant> challenged_at_;
};

}  // namespace framewire::detail
