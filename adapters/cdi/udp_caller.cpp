#include <algorithm>
#include <optional>

#include "adapters/cdi/caller.hpp"
#include "adapters/cdi/collector.hpp"

namespace framewire::detail::cdi_wire {
namespace {

wire::Reassembler::Settings reassembly_for(const ConnectionOptions& options) {
  wire::Reassembler::Settings settings{.protocol = wire::Protocol::v1, .joins_midway = true};
  settings.stall_timeout = std::max(settings.stall_timeout, options.silence_timeout);
  return settings;
}

// It is connected from its first payload until it falls silent.
class UdpCaller final : public Caller {
 public:
  UdpCaller(Lobby& lobby, const PeerInfo& peer, const sockaddr_in& source)
      : silence_timeout_(silence_timeout_of(lobby.options)),
        collector_(std::in_place, lobby.host, peer,
                   lobby.settings.path_status(address_of(source), lobby.settings.version),
                   reassembly_for(lobby.options), lobby.worker) {}

  void on_datagram(const Datagram& datagram, Instant now) override {
    silent_at_ = now + silence_timeout_;
    collector_->on_message(datagram.bytes, now);
  }

  void on_unreachable() override {}  // Nothing is sent to it.

  Instant step(Instant now) override {
    if (collector_->is_waiting()) silent_at_ = now + silence_timeout_;
    const Result<Instant> due = collector_->step(now);
    if (due && now < silent_at_) return std::min(*due, silent_at_);
    close({ConnectionState::disconnected,
           due ? describe_silence(silence_timeout_) : std::string(due.error().message())});
    return kNever;
  }

  void leave() override { close({ConnectionState::finished, "the receiver has closed"}); }
  void say_goodbye(const UdpSocket& /*socket*/, Instant /*quiet_since*/) override {}

  [[nodiscard]] bool is_connected() const override { return collector_.has_value(); }
  [[nodiscard]] bool is_gone() const override { return !collector_; }

 private:
  void close(const Departure& departure) {
    collector_->go_down(departure);
    collector_.reset();
  }

  Duration silence_timeout_;
  Instant silent_at_;
  std::optional<Collector> collector_;
};

}  // namespace

std::unique_ptr<Caller> make_udp_caller(Lobby& lobby, const Datagram& first) {
  const std::optional<wire::DataPacket> packet = wire::decode_data(first.bytes, wire::Protocol::v1);
  if (!packet || packet->header.type != wire::PacketType::data || packet->header.sequence != 0) {
    return nullptr;
  }
  const PeerInfo peer = peer_at(first.source);
  if (const Result<void> admitted = lobby.host.admit(peer); !admitted) {
    lobby.host.on_failed_attempt(
        {ConnectionState::refused, std::string(admitted.error().within(peer.name).message())});
    return nullptr;
  }
  return std::make_unique<UdpCaller>(lobby, peer, first.source);
}

}  // namespace framewire::detail::cdi_wire
