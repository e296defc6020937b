#pragma once

#include <list>
#include <vector>

#include "connection/leaving_ports.hpp"
#include "connection/peer_tracker.hpp"
#include "engine/engine_core.hpp"

namespace framewire::detail {

/// What an outlet needs of its sender.
class OutletOwner {
 public:
  /// Gives every stream a route to a new destination.
  virtual PeerId add_peer() = 0;
  virtual void remove_peer(PeerStatus last_status) = 0;
  virtual void on_up(PeerId peer, Uplink& link, bool by_reference) = 0;
  virtual void on_down(PeerId peer, Uplink& link, DropReason reason) = 0;
  virtual void on_rejected(const Departure& departure) = 0;
  virtual void report(SenderEvent event) = 0;
  [[nodiscard]] virtual const StreamHistory& stream_history() const = 0;

 protected:
  ~OutletOwner() = default;
};

/// One Destination of a sender: its one or two ports, and a seat for each receiver behind them.
///
/// There is always a seat, so that a stream that waits has a receiver to wait for. An outlet that
/// listens adds seats as receivers come. The only seat goes to the next receiver. One of several is
/// kept for a while for the receiver that was lost, and then given up.
class Outlet final : public Worker {
 public:
  Outlet(OutletOwner& owner, const PortContext& context, std::uint32_t max_seats);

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
  /// Calls `visit` with each seat's id and connections.
  void for_each_seat(const std::function<void(PeerId, const std::vector<Uplink*>&)>& visit) const;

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
    Path(Outlet& outlet, std::uint8_t index) : outlet_(outlet), index_(index) {}

    [[nodiscard]] Result<void> admit(const PeerInfo& peer) const override;
    void on_failed_attempt(const Departure& departure) override;
    void on_up(Uplink& link, const PeerInfo& peer) override;
    void on_down(Uplink& link, const Departure& departure) override;
    void on_message(Uplink& link, std::span<const std::byte> bytes) override;
    [[nodiscard]] const StreamHistory& stream_history() const override {
      return outlet_.owner_.stream_history();
    }

    OpenPort open;

   private:
    Outlet& outlet_;
    std::uint8_t index_;
  };

  Seat& add_seat();
  /// That receiver's own seat, or else a vacant one, or else null.
  Seat* seat_for(std::uint64_t instance);
  Seat& seat_of(const Uplink& link);

  OutletOwner& owner_;
  PortContext context_;
  std::uint32_t max_seats_;
  bool listens_ = false;
  bool leaving_ = false;
  std::vector<std::string> urls_;
  std::list<Seat> seats_;
  std::list<Path> paths_;
};

}  // namespace framewire::detail
