#include "probe/cdi/sender_handshake.hpp"

#include <utility>

namespace framewire::probe::cdi {

SenderHandshake::SenderHandshake(Settings settings, Instant start)
    : settings_(std::move(settings)) {
  restart(start);
}

void SenderHandshake::restart(Instant start) {
  version_ = settings_.version.for_reset();
  enter(Phase::resetting, start, kNoDeadline);
}

void SenderHandshake::on_packet(const ControlPacket& packet, Instant now) {
  if (phase_ == Phase::failed) return;
  if (packet.command == Command::ack) {
    on_ack(packet, now);
  } else if (packet.command == Command::connected && phase_ == Phase::probing) {
    enter(Phase::connected, now, now + settings_.silence_timeout);
  } else if (packet.command == Command::reset && phase_ != Phase::resetting) {
    // While resetting it means nothing: a new endpoint of the SDK may send one before its Ack.
    fail(Failure::reset);
  }
}

void SenderHandshake::on_ack(const ControlPacket& ack, Instant now) {
  if (phase_ == Phase::probing || ack.acked_command != command()) return;
  const bool is_latest = ack.acked_number == number_;
  if (is_latest) round_trip_ = now - sent_at_;

  if (phase_ == Phase::connected) {
    // The SDK answers a Ping even if it has never heard of this sender, but not with the same GID.
    if (ack.origin.gid != peer_gid_) return fail(Failure::restarted);
    fail_at_ = now + settings_.silence_timeout;
  } else if (!is_latest) {
    return;  // The peer has yet to act on a later copy, which may give it another GID.
  } else if (phase_ == Phase::resetting && negotiate(settings_.version, ack.version).negotiates()) {
    version_ = settings_.version;
    enter(Phase::negotiating, now, now + settings_.stage_timeout);
  } else {
    start_probing(ack, now);
  }
}

void SenderHandshake::start_probing(const ControlPacket& ack, Instant now) {
  version_ = negotiate(settings_.version, ack.version);
  peer_gid_ = ack.origin.gid;
  enter(Phase::probing, kNoDeadline, now + settings_.stage_timeout);
}

void SenderHandshake::on_unreachable(Instant now) {
  if (phase_ == Phase::resetting) {
    send_at_ = std::min(send_at_, now + kRedialInterval);
  } else if (phase_ != Phase::failed) {
    fail(Failure::unreachable);
  }
}

void SenderHandshake::on_timer(Instant now) {
  if (now < fail_at_) return;
  if (phase_ == Phase::negotiating) return fail(Failure::no_version);
  fail(phase_ == Phase::probing ? Failure::no_probe : Failure::silent);
}

std::optional<ControlPacket> SenderHandshake::next_outgoing(Instant now) {
  if (now < send_at_) return std::nullopt;
  send_at_ = now + (phase_ == Phase::connected ? kPingInterval : kRepeatInterval);
  sent_at_ = now;
  return ControlPacket{.version = version_,
                       .command = command(),
                       .origin = settings_.origin,
                       .number = ++number_,
                       .wants_ack = true};
}

void SenderHandshake::enter(Phase phase, Instant send_at, Instant fail_at) {
  phase_ = phase;
  send_at_ = send_at;
  fail_at_ = fail_at;
}

void SenderHandshake::fail(Failure failure) {
  failure_ = failure;
  enter(Phase::failed, kNoDeadline, kNoDeadline);
}

Command SenderHandshake::command() const noexcept {
  if (phase_ == Phase::resetting) return Command::reset;
  return phase_ == Phase::negotiating ? Command::version : Command::ping;
}

}  // namespace framewire::probe::cdi
