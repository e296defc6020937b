#pragma once

#include <list>
#include <vector>

#include "connection/leaving_ports.hpp"
#include "connection/peer_tracker.hpp"
#include "engine/engine_core.hpp"
#include "sender/stream_table.hpp"

namespace framewire::detail {

/// One Destination of a sender: its one or two ports, and a seat for each receiver behind them.
///
/// There is always a seat, so that a stream that waits has a receiver to wait for. A destination
/// that listens adds seats as receivers come. The only seat goes to the next receiver. One of
/// several is kept for a while for the receiver that was lost, and then given up.
class DestinationPorts final : public Worker {
 public:
  DestinationPorts(StreamTable& streams, SharedSenderState& shared, Rejections& rejections,
                   const PortContext& context);
  ~DestinationPorts() override;

  /// Opens all of the URLs, or none.
  Result<void> open(const std::vector<PlannedUrl>& urls);
  /// Hands over the ports, and reports every connection down. The seats stay.
  void leave(LeavingPorts& leaving);
  void remove_seats();

  [[nodiscard]] PeerId first_peer() const { return seats_.front().tracker.id(); }
  [[nodiscard]] bool has_peer(PeerId peer) const;
  /// Fails, with the reason, unless a receiver is connected.
  [[nodiscard]] Result<void> check_connected() const;
  [[nodiscard]] std::vector<std::string> listening() const;
  [[nodiscard]] std::vector<std::shared_ptr<PortPlan>> plans() const;
  void add_status(Status& status) const;

  Instant step(Instant now) override;

 private:
  struct Seat {
    PeerTracker tracker;
    std::vector<Uplink*> links;
    Instant vacated;
  };

  /// What the port of one URL reports to.
  class Path final : public SendHost {
   public:
    Path(DestinationPorts& destination, std::uint8_t index)
        : destination_(destination), index_(index) {}

    [[nodiscard]] Result<void> admit(const PeerInfo& peer) const override;
    void on_failed_attempt(const Departure& departure) override;
    void on_up(Uplink& link, const PeerInfo& peer) override;
    void on_down(Uplink& link, const Departure& departure) override;
    void on_message(Uplink& link, std::span<const std::byte> bytes) override;
    void on_tally(Uplink& link, Tally tally) override {
      destination_.streams_.set_tally(link, tally);
    }
    [[nodiscard]] const StreamHistory& stream_history() const override {
      return destination_.streams_.history().streams;
    }

    OpenPort open;

   private:
    DestinationPorts& destination_;
    std::uint8_t index_;
  };

  void publish_connected(bool is_connected);
  Seat& add_seat();
  /// That receiver's own seat, or else a vacant one, or else null.
  Seat* seat_for(std::uint64_t instance);
  Seat& seat_of(const Uplink& link);

  StreamTable& streams_;
  SharedSenderState& shared_;
  Rejections& rejections_;
  PortContext context_;
  std::uint32_t max_seats_;
  bool listens_ = false;
  bool leaving_ = false;
  bool was_connected_ = true;  // As the application's threads know it.
  std::vector<std::string> urls_;
  std::list<Seat> seats_;
  std::list<Path> paths_;
};

}  // namespace framewire::detail
