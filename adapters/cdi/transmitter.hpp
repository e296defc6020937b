#pragma once

#include <cstdint>

#include "adapters/cdi/packet_link.hpp"
#include "adapters/cdi/stream_roster.hpp"
#include "base/ring.hpp"
#include "connection/host.hpp"
#include "io/worker.hpp"

namespace framewire::detail::cdi_wire {

/// The wall clock that CDI's headers carry.
std::uint64_t utc_microseconds();

/// Sends one connection's payloads, a whole one at a time as CDI's receivers take them.
class Transmitter final : public Uplink, Pinned {
 public:
  /// `worker` calls step(). It and `numbers` outlive this, and `writer` lasts until stop().
  Transmitter(PacketWriter& writer, wire::Protocol protocol, PathStatus status,
              StreamNumbers& numbers, Worker& worker);

  /// Does a bounded amount of work, and returns when there is more. An error ends the connection.
  Result<Instant> step(Instant now);

  /// A receiver that closes after its last payload may be missed before that send has completed.
  void take_last_completions(Instant now);

  /// Lets go of every payload, as must be done before it is reported down. The link must not be
  /// polled again.
  /// A peer that has reset the connection may have had all that was queued whole, which is then
  /// unconfirmed: it could not tell a repeat, and may have left for good.
  void stop(bool peer_has_reset);

  [[nodiscard]] bool has_sent() const noexcept { return has_sent_; }
  void set_round_trip(Duration round_trip) noexcept { status_.round_trip = round_trip; }

  [[nodiscard]] PathStatus status() const override { return status_; }
  void attach(SendQueue& queue) override;
  void on_ready(SendQueue& /*queue*/) override { worker_.wake(); }
  void detach(SendQueue& queue) override { roster_.remove(queue); }

 private:
  struct Flight {
    SendQueue* queue = nullptr;
    std::uint64_t sequence = 0;
    BlockRef block{};
    /// It has left when this many packets have. Unknown while it is being cut up.
    std::uint64_t end_packet = UINT64_MAX;
  };

  void fill_link(Instant now);
  bool begin_payload(Instant now);
  void settle_up_to(std::uint64_t packets);

  PacketWriter& writer_;
  Worker& worker_;
  PathStatus status_;
  StreamRoster roster_;
  wire::Packetizer packetizer_;
  Ring<Flight> flights_;
  bool has_sent_ = false;
};

}  // namespace framewire::detail::cdi_wire
