#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "adapters/cdi/arriving_stream.hpp"
#include "connection/host.hpp"
#include "probe/cdi/reassembler.hpp"

namespace framewire::detail::cdi_wire {

/// Gathers one connection's packets into payloads, and hands those to their streams.
class Collector final : public Downlink, wire::PayloadSink, Pinned {
 public:
  /// Reports the connection up. `worker` calls step().
  Collector(ReceiveHost& host, const PeerInfo& peer, PathStatus status,
            wire::Reassembler::Settings settings, Worker& worker);

  void on_message(wire::Bytes message, Instant now);

  /// Returns when it is next due. An error ends the connection.
  Result<Instant> step(Instant now);

  /// Whether the application has no room for the next payload.
  [[nodiscard]] bool is_waiting() const noexcept { return reassembler_.is_waiting(); }

  /// Accounts for what it holds, ends the streams and reports the connection down. Call it last.
  /// The streams end because CDI gives no way to know their sender again.
  void go_down(const Departure& departure);

  [[nodiscard]] PathStatus status() const override;
  Result<void> send_message(std::span<const std::byte> bytes) override;
  /// A sender cannot be asked, but one that streams shows its life unasked.
  [[nodiscard]] Instant last_answered() const override {
    return is_waiting() ? Instant::max() : data_at_;
  }

 private:
  // Beside the 65536 stream identifiers.
  static constexpr std::int32_t kRawKey = -1;
  static constexpr std::int32_t kUnidentifiedKey = -2;

  struct Filling {
    ArrivingStream* stream = nullptr;
    BlockRef block{};
    Arrival arrival{};
    std::uint64_t max_latency_us = 0;
  };

  Answer on_begin(const wire::PayloadHeader& header, Instant arrived, bool may_wait) override;
  void on_data(std::uint32_t offset_bytes, wire::Bytes data) override;
  void on_complete() override;
  void on_broken() override;
  void on_missing(std::uint32_t count) override;

  ArrivingStream& stream_at(std::int32_t key);
  Answer without_room(std::int32_t key, Errc cause, bool may_wait);

  ReceiveHost& host_;
  PathStatus status_;
  wire::Reassembler reassembler_;
  ArrivingStreamContext common_;
  std::map<std::int32_t, ArrivingStream> streams_;
  Filling filling_;
  Instant now_;
  Instant data_at_ = Instant::max();
  std::optional<Instant> waiting_since_;
  DropReason loss_reason_ = DropReason::corrupt;
};

}  // namespace framewire::detail::cdi_wire
