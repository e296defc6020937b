#pragma once

#include <deque>
#include <map>
#include <vector>

#include "connection/peer_tracker.hpp"
#include "io/loop.hpp"
#include "receiver/admission.hpp"

namespace framewire::detail {

/// What all of a receiver's senders share.
struct ReceiverCommons {
  ReceiverDesk& desk;
  const Loop& loop;
  const Logger& logger;
  Budget budget;
  std::uint64_t next_stream = 1;
};

/// A receiver's record of one sender: its connections, its streams and its share of the memory.
class RemoteSender final : public Origin, AdmissionOwner, Pinned {
 public:
  RemoteSender(ReceiverCommons& commons, const PortContext& context, PeerId id,
               const PeerInfo& peer, const std::string& url);

  void on_up(Downlink& link, const PeerInfo& peer);
  void on_down(Downlink& link, const Departure& departure);
  Result<void> send_message(std::span<const std::byte> bytes);

  /// The sender is not coming back.
  void end_streams();

  Result<std::unique_ptr<Inflow>> open(StreamOffer offer) override;
  void keep_only(std::span<const std::uint64_t> open_streams,
                 const StreamHistory& history) override;
  [[nodiscard]] Result<void> check_backlog() const override;

  PeerTracker& tracker() noexcept { return tracker_; }
  [[nodiscard]] const PeerTracker& tracker() const noexcept { return tracker_; }
  [[nodiscard]] std::uint8_t path_count() const noexcept { return path_count_; }
  void add_status(Status& status) const;

 private:
  struct Ended {
    std::uint64_t number = 0;
    std::shared_ptr<InboundStream> stream;  // Its last payloads may be yet to be taken.
  };

  [[nodiscard]] const ReceiverOptions& options() const override { return commons_.desk.options; }
  [[nodiscard]] std::array<const Budget*, 2> budgets() const override {
    return {&budget_, &commons_.budget};
  }
  [[nodiscard]] Instant now() const override { return commons_.loop.now(); }
  void on_refused(const StreamInfo& stream, const Error& reason) override;
  void on_ended(std::uint64_t stream) override;

  ReceiverCommons& commons_;
  Notifier notifier_;
  PeerTracker tracker_;
  std::uint8_t path_count_;
  Budget budget_;
  std::vector<Downlink*> links_;
  std::map<std::uint64_t, std::shared_ptr<InboundStream>> streams_;  // By the sender's numbers.
  std::deque<Ended> ended_;
  Instant next_refusal_log_;
};

}  // namespace framewire::detail
