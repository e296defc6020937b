#pragma once

#include <map>
#include <vector>

#include "sender/fan_out.hpp"

namespace framewire::detail {

/// A sender's streams on its I/O thread. It gives each a route to every receiver, and a leg on
/// every connection.
class StreamTable final : public Worker {
 public:
  StreamTable(Loop& loop, SharedSenderState& shared, const Logger& logger);

  Result<std::shared_ptr<OutboundStream>> add_stream(const StreamOptions& options);
  void add_user_region(const std::shared_ptr<Region>& region);

  PeerId add_peer();
  void remove_peer(PeerStatus last_status);
  void connect(PeerId peer, Uplink& link, bool by_reference);
  /// `reason` is for the payloads that have to be dropped because of it.
  void disconnect(PeerId peer, Uplink& link, DropReason reason);
  void set_tally(Uplink& link, Tally tally);

  /// Takes in what the application has sent so far, so that a change applies after it.
  void catch_up();
  /// Takes no more payloads, and counts those that are open as given up.
  void close();
  /// Ends every stream, once the connections are down.
  void abort();

  [[nodiscard]] std::vector<std::shared_ptr<OutboundStream>> streams() const;
  [[nodiscard]] const SenderHistory& history() const noexcept { return context_.history; }
  void add_status(Status& status) const;

  Instant step(Instant now) override;
  Instant assist(Instant now) override { return step(now); }

 private:
  struct Link {
    Uplink* uplink = nullptr;
    bool by_reference = false;
    Tally tally{};
  };

  void sum_tally();

  ReadyList<StreamId> ready_{*this};
  SenderContext context_;
  const std::uint64_t origin_;
  std::map<StreamId, FanOut> streams_;
  std::map<PeerId, std::vector<Link>> peers_;
  std::uint64_t next_peer_ = 1;
  Instant due_ = kNever;  // The earliest of the streams' times.
  bool is_closed_ = false;
};

}  // namespace framewire::detail
