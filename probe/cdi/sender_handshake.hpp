#pragma once

#include <chrono>
#include <cstdint>
#include <optional>

#include "probe/cdi/basics.hpp"
#include "probe/cdi/control_packet.hpp"
#include "probe/cdi/failure.hpp"

namespace framewire::probe::cdi {

/// The control channel as its sender sees it.
///
///     resetting --Ack--> negotiating --Ack--> probing --Connected--> connected
///       ^    \-------Ack of an old peer--------^
///       \--restart()-- failed <-- a timeout, a Reset or a closed port, from the last three
///
/// While it is `probing`, its driver sends the probe packets to peer_gid().
class SenderHandshake {
 public:
  enum class Phase : std::uint8_t { resetting, negotiating, probing, connected, failed };

  struct Settings {
    Origin origin{};
    Version version = kCurrentVersion;
    Duration stage_timeout = std::chrono::seconds(3);
    Duration silence_timeout = std::chrono::seconds(2);
  };

  /// Only the latest copy's Ack counts, so this must be longer than a peer takes to answer.
  static constexpr Duration kRepeatInterval = std::chrono::seconds(1);
  /// A Reset that bounced off a closed port reached nobody, and can be repeated much sooner.
  static constexpr Duration kRedialInterval = std::chrono::milliseconds(100);
  static constexpr Duration kPingInterval = std::chrono::milliseconds(250);

  /// The first Reset is due at `start`.
  SenderHandshake(Settings settings, Instant start);
  void restart(Instant start);

  void on_packet(const ControlPacket& packet, Instant now);
  /// The network has reported the peer's port closed.
  void on_unreachable(Instant now);
  void on_timer(Instant now);
  void set_own_gid(const Gid& gid) { settings_.origin.gid = gid; }

  /// The packet that is due, if any. It is taken for sent.
  std::optional<ControlPacket> next_outgoing(Instant now);
  [[nodiscard]] Instant next_deadline() const { return std::min(send_at_, fail_at_); }

  [[nodiscard]] Phase phase() const noexcept { return phase_; }
  /// Once it has failed.
  [[nodiscard]] Failure failure() const noexcept { return failure_; }
  /// These two hold from `probing` on.
  [[nodiscard]] Version version() const noexcept { return version_; }
  [[nodiscard]] const Gid& peer_gid() const noexcept { return peer_gid_; }
  /// Of the latest command that was answered.
  [[nodiscard]] Duration round_trip() const noexcept { return round_trip_; }

 private:
  void on_ack(const ControlPacket& ack, Instant now);
  void start_probing(const ControlPacket& ack, Instant now);
  void enter(Phase phase, Instant send_at, Instant fail_at);
  void fail(Failure failure);
  [[nodiscard]] Command command() const noexcept;

  Settings settings_;
  Phase phase_ = Phase::resetting;
  Failure failure_ = Failure::silent;
  Version version_;
  Gid peer_gid_{};
  std::uint16_t number_ = 0;  // Of the latest packet.
  Instant sent_at_;
  Duration round_trip_{};
  Instant send_at_ = kNoDeadline;
  Instant fail_at_ = kNoDeadline;
};

}  // namespace framewire::probe::cdi
