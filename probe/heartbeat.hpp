#pragma once

#include <array>
#include <cstddef>
#include <optional>

#include "probe/instant.hpp"
#include "probe/messages.hpp"

namespace framewire::probe {

/// Notices a silent peer, and measures the round trip and the offset between the two clocks.
class Heartbeat {
 public:
  /// Pings go out often enough for the shorter of the two timeouts.
  Heartbeat(Duration silence_timeout, Duration peer_silence_timeout, Instant now);

  /// Any message shows that the peer lives.
  void on_message(Instant now) noexcept { last_heard_ = now; }
  void on_pong(const Pong& pong, Instant now) noexcept;
  [[nodiscard]] static Pong answer(const Ping& ping, Instant now) noexcept;

  /// The ping to send, if one is due. Call it before is_silent().
  std::optional<Ping> on_timer(Instant now) noexcept;
  [[nodiscard]] bool is_silent(Instant now) const noexcept { return now >= last_heard_ + timeout_; }
  [[nodiscard]] Instant next_deadline() const noexcept;

  /// When the latest ping that has been answered was sent.
  [[nodiscard]] Instant last_answered() const noexcept { return last_answered_; }
  [[nodiscard]] Duration round_trip() const noexcept { return round_trip_; }

  /// A reading of the peer's monotonic clock, on ours. It is never in the future.
  [[nodiscard]] Instant to_local(std::int64_t peer_ns, Instant now) const noexcept;

 private:
  struct Sample {
    Duration round_trip = Duration::max();
    Duration offset{};  // The peer's clock less ours.
  };

  Duration timeout_;
  Duration interval_;
  Instant last_heard_;
  Instant last_answered_;
  Instant next_ping_;
  std::array<Sample, 16> samples_{};
  std::size_t sample_count_ = 0;
  Duration round_trip_{};
  Duration offset_{};
};

}  // namespace framewire::probe
