#include "probe/cdi/receiver_handshake.hpp"

#include <utility>

#include "probe/cdi/data_packet.hpp"

namespace framewire::probe::cdi {

ReceiverHandshake::ReceiverHandshake(Settings settings)
    : settings_(std::move(settings)), version_(settings_.version.for_reset()) {}

void ReceiverHandshake::on_packet(const ControlPacket& packet, Instant now) {
  if (packet.command == Command::reset) {
    on_reset(packet, now);
  } else if (packet.command == Command::version && phase_ != Phase::gone) {
    on_version(packet, now);
  } else if (packet.command == Command::ping && phase_ == Phase::connected) {
    on_data(now);
    ping_number_ = packet.number;
    acknowledge(Command::ping, ping_number_);
  } else if (phase_ == Phase::gone &&
             (packet.command == Command::ping || packet.command == Command::version)) {
    send(Command::reset);
  }
}

void ReceiverHandshake::on_reset(const ControlPacket& reset, Instant now) {
  failure_ = Failure::reset;
  settings_.origin.stream_name = reset.origin.stream_name;
  const Version agreed = negotiate(settings_.version, reset.version);
  if (agreed.negotiates()) {
    version_ = settings_.version;
    enter(Phase::negotiating, now + settings_.stage_timeout);
    acknowledge(Command::reset, reset.number);
  } else {
    version_ = agreed;
    opening_command_ = Command::reset;
    opening_number_ = reset.number;
    enter(Phase::opening, now + settings_.stage_timeout);
  }
}

void ReceiverHandshake::on_version(const ControlPacket& version, Instant now) {
  opening_number_ = version.number;
  if (phase_ == Phase::negotiating) {
    version_ = negotiate(settings_.version, version.version);
    opening_command_ = Command::version;
    enter(Phase::opening, now + settings_.stage_timeout);
  } else if (phase_ == Phase::probing) {
    acknowledge(Command::version, version.number);  // The first Ack was lost, or came too late.
  }
}

void ReceiverHandshake::on_opened(const Gid& gid, Instant now) {
  settings_.origin.gid = gid;
  probe_packets_ = 0;
  enter(Phase::probing, now + settings_.stage_timeout);
  acknowledge(opening_command_, opening_number_);
}

void ReceiverHandshake::on_probe_packet(Instant now) {
  if (phase_ != Phase::probing || ++probe_packets_ < kProbePackets) return;
  phase_ = Phase::connected;
  on_data(now);
  send(Command::connected);  // Never repeated: a second one makes the SDK start again.
}

void ReceiverHandshake::on_data(Instant now) {
  if (phase_ != Phase::connected) return;
  knock_at_ = now + kKnockInterval;
  fail_at_ = now + settings_.silence_timeout;
}

void ReceiverHandshake::on_timer(Instant now) {
  if (now >= fail_at_) {
    if (phase_ == Phase::negotiating) return fail(Failure::no_version);
    fail(phase_ == Phase::connected ? Failure::silent : Failure::no_probe);
  } else if (now >= knock_at_) {
    knock_at_ = now + kKnockInterval;
    acknowledge(Command::ping, ping_number_);
  }
}

void ReceiverHandshake::fail(Failure failure) {
  if (phase_ == Phase::gone) return;
  failure_ = failure;
  enter(Phase::gone, kNoDeadline);
  if (failure != Failure::unreachable) send(Command::reset);
}

std::optional<ControlPacket> ReceiverHandshake::next_outgoing() {
  if (outgoing_.empty()) return std::nullopt;
  ControlPacket packet = std::move(outgoing_.front());
  outgoing_.erase(outgoing_.begin());
  return packet;
}

void ReceiverHandshake::enter(Phase phase, Instant fail_at) {
  phase_ = phase;
  knock_at_ = kNoDeadline;
  fail_at_ = fail_at;
}

void ReceiverHandshake::send(Command command) {
  outgoing_.push_back(
      {.version = version_, .command = command, .origin = settings_.origin, .number = ++number_});
}

void ReceiverHandshake::acknowledge(Command command, std::uint16_t number) {
  send(Command::ack);
  outgoing_.back().acked_command = command;
  outgoing_.back().acked_number = number;
}

}  // namespace framewire::probe::cdi
