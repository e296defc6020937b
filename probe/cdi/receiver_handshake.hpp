#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <vector>

#include "probe/cdi/basics.hpp"
#include "probe/cdi/control_packet.hpp"
#include "probe/cdi/failure.hpp"

namespace framewire::probe::cdi {

/// The control channel of one sender, as its receiver sees it.
///
///     any --Reset--> negotiating --Version--> opening --on_opened()--> probing
///            \-------of an old peer-----------^                           | 1000 packets
///     gone <-- a timeout or a closed port, from any              connected <-/
///
/// Its driver needs a data path from `opening` to `connected`, and a new one for each `opening`.
/// It starts out `gone`, where it tells a sender that believes otherwise to start again.
class ReceiverHandshake {
 public:
  enum class Phase : std::uint8_t { gone, negotiating, opening, probing, connected };

  struct Settings {
    Origin origin{};
    Version version = kCurrentVersion;
    Duration stage_timeout = std::chrono::seconds(3);
    /// The SDK pings every 5 s, so this allows for one lost Ping and its repeats.
    Duration silence_timeout = std::chrono::seconds(7);
  };

  /// A quiet sender gets a copy of its last Ack this often. It ignores that; but if it has died,
  /// its host reports the port closed long before a Ping would be missed.
  static constexpr Duration kKnockInterval = std::chrono::milliseconds(300);

  explicit ReceiverHandshake(Settings settings);

  void on_packet(const ControlPacket& packet, Instant now);
  /// The data path has its receives posted.
  void on_opened(const Gid& gid, Instant now);
  void on_probe_packet(Instant now);
  /// Payload data has come, which is as good as a Ping.
  void on_data(Instant now);
  void on_timer(Instant now);
  /// Ends it for a reason that only the driver can see.
  void fail(Failure failure);

  std::optional<ControlPacket> next_outgoing();
  [[nodiscard]] Instant next_deadline() const { return std::min(knock_at_, fail_at_); }

  [[nodiscard]] Phase phase() const noexcept { return phase_; }
  /// Why it last left `opening`, `probing` or `connected`, or is `gone`.
  [[nodiscard]] Failure failure() const noexcept { return failure_; }
  /// It holds from `opening` on.
  [[nodiscard]] Version version() const noexcept { return version_; }

 private:
  void on_reset(const ControlPacket& reset, Instant now);
  void on_version(const ControlPacket& version, Instant now);
  void enter(Phase phase, Instant fail_at);
  void send(Command command);
  void acknowledge(Command command, std::uint16_t number);

  Settings settings_;
  Phase phase_ = Phase::gone;
  Failure failure_ = Failure::reset;
  Version version_;
  std::uint16_t number_ = 0;                    // Of the latest packet.
  Command opening_command_ = Command::version;  // Its Ack waits for the data path.
  std::uint16_t opening_number_ = 0;
  std::uint16_t ping_number_ = 0;
  std::uint32_t probe_packets_ = 0;
  Instant knock_at_ = kNoDeadline;
  Instant fail_at_ = kNoDeadline;
  std::vector<ControlPacket> outgoing_;
};

}  // namespace framewire::probe::cdi
