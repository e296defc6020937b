#pragma once

#include <deque>
#include <list>
#include <map>

#include "sender/fan_out.hpp"
#include "sender/outlet.hpp"
#include "sender/sender_desk.hpp"

namespace framewire::detail {

/// A sender on its I/O thread: it joins each of its streams to each of its destinations.
class Dispatcher final : public Worker, OutletOwner, FanOutOwner {
 public:
  Dispatcher(EngineCore& engine, Loop& loop, Background& background, SenderDesk& desk);

  Result<std::shared_ptr<OutboundStream>> add_stream(const StreamOptions& options);
  Result<PeerId> add_destination(const std::vector<PlannedUrl>& urls);
  Result<void> remove_destination(PeerId peer);
  void add_user_region(const std::shared_ptr<Region>& region);

  /// Ends every connection and stream at once.
  void leave();
  LeavingPorts& leaving_ports() noexcept { return leaving_; }

  [[nodiscard]] std::vector<std::shared_ptr<OutboundStream>> streams() const;
  [[nodiscard]] Result<void> check_connected() const;
  [[nodiscard]] std::vector<std::string> listening() const;
  [[nodiscard]] Status status() const;

  Instant step(Instant now) override;
  Instant assist(Instant now) override { return step(now); }

 private:
  PeerId add_peer() override;
  void remove_peer(PeerStatus last_status) override;
  void on_up(PeerId peer, Uplink& link, bool by_reference) override;
  void on_down(PeerId peer, Uplink& link, DropReason reason) override;
  void on_rejected(const Departure& departure) override;
  void report(SenderEvent event) override;
  [[nodiscard]] const StreamHistory& stream_history() const override { return history_; }

  [[nodiscard]] std::shared_ptr<Region> user_region_of(Segment segment) const override;
  void on_attention(StreamId stream) override { ready_.add(stream); }
  void on_last_payload(StreamEnding ending) override;
  void on_route_ended(StreamStatus status) override;

  /// Takes in what the application has sent so far, so that a change applies after it.
  void catch_up();
  void on_outlets_changed();

  SenderDesk& desk_;
  PortContext context_;
  ReadyList<StreamId> ready_{*this};
  LeavingPorts leaving_;
  std::map<StreamId, FanOut> streams_;
  std::list<Outlet> outlets_;
  std::map<const Uplink*, bool> by_reference_;
  std::vector<std::weak_ptr<Region>> user_regions_;
  Instant due_ = kNever;  // The earliest of the streams' times.

  StreamHistory history_;
  std::uint64_t next_peer_ = 1;
  Rejections rejections_;
  std::map<PeerId, std::deque<StreamStatus>> ended_streams_;
  std::deque<PeerStatus> departed_peers_;
};

}  // namespace framewire::detail
