#include <algorithm>
#include <array>
#include <optional>

#include "adapters/cdi/background_link.hpp"
#include "adapters/cdi/caller.hpp"
#include "adapters/cdi/collector.hpp"
#include "base/errors.hpp"
#include "probe/cdi/receiver_handshake.hpp"

namespace framewire::detail::cdi_wire {
namespace {

SocketAddress without_port(in_addr host) { return address_of({AF_INET, 0, host, {}}); }

// libfabric delays packets rather than losing them, so whoever allows for longer stalls than the
// default waits longer for one, in proportion.
Duration patience_of(const ConnectionOptions& options) {
  const Duration least = wire::Reassembler::Settings().patience;
  return std::max(least, options.silence_timeout / (ConnectionOptions().silence_timeout / least));
}

class FabricCaller final : public Caller {
 public:
  FabricCaller(Lobby& lobby, const Datagram& first)
      : lobby_(lobby),
        source_(first.source),
        reply_to_(first.source),
        local_(first.destination),
        handshake_(
            {.origin = {.ip = without_port(local_).host(), .control_port = lobby.settings.url.port},
             .version = lobby.settings.version,
             .stage_timeout = lobby.options.stage_timeout,
             .silence_timeout = silence_timeout_of(lobby.options)}) {}

  ~FabricCaller() override {
    if (collector_) --lobby_.connected;
  }

  void on_datagram(const Datagram& datagram, Instant now) override {
    const std::optional<wire::ControlPacket> packet = wire::decode_control(datagram.bytes);
    if (!packet) return;
    if (!packet->version.hears_at_source_port()) {
      reply_to_.sin_port = htons(packet->origin.control_port);
    }
    if (packet->command == wire::Command::reset) {
      close({ConnectionState::disconnected, std::string(describe(wire::Failure::reset))});
      is_attempting_ = true;
      is_unreachable_ = false;
    }
    handshake_.on_packet(*packet, now);
    send_replies();
  }

  void on_unreachable() override { is_unreachable_ = true; }

  Instant step(Instant now) override {
    const Result<Instant> due = advance(now);
    if (!due) {
      handshake_.fail(wire::Failure::data_path);
      end(departure_for(due.error()));
    } else if (is_gone()) {
      end({ConnectionState::disconnected,
           lobby_.settings.explain(handshake_.failure(), handshake_.version(),
                                   silence_timeout_of(lobby_.options))});
    }
    send_replies();
    return due ? std::min(*due, handshake_.next_deadline()) : kNever;
  }

  void leave() override { go_down({ConnectionState::finished, "the receiver has closed"}); }

  void say_goodbye(const UdpSocket& socket, Instant quiet_since) override {
    if (data_at_ > quiet_since) return;
    handshake_.fail(wire::Failure::reset);
    std::optional<wire::ControlPacket> reset = handshake_.next_outgoing();
    if (!reset) return;
    // The SDK knows us by our source port, unless the version has it read the port in the packet.
    if (socket.local().port() != lobby_.settings.url.port &&
        reset->version.hears_at_source_port()) {
      reset->version.probe = 3;
    }
    send(*reset, socket);
  }

  [[nodiscard]] bool is_connected() const override { return collector_.has_value(); }
  [[nodiscard]] bool is_gone() const override { return handshake_.phase() == Phase::gone; }

 private:
  using Phase = wire::ReceiverHandshake::Phase;

  // A data path costs memory, and anyone can ask for one. The others wait for their turn.
  static constexpr long kMostUnconnectedPaths = 16;
  static constexpr Duration kTurnCheckInterval = std::chrono::milliseconds(10);
  static constexpr std::size_t kMostMessagesPerStep = 128;
  // The SDK sends each probe packet when the last has been read, and allows 3 s for all 1000.
  static constexpr Duration kProbePollInterval = std::chrono::microseconds(50);

  Result<Instant> advance(Instant now) {
    Result<Instant> due = handshake_.phase() == Phase::opening ? open(now) : kNever;
    if (reader_ && reader_->get() != nullptr) due = read(*reader_->get(), now);
    // What a sender that has closed was told had arrived may still wait in the provider.
    if (is_unreachable_ && !(collector_ && (data_at_ == now || is_held_up()))) {
      handshake_.fail(wire::Failure::unreachable);
    }
    handshake_.on_timer(now);
    return due;
  }

  Result<Instant> open(Instant now) {
    if (!reader_) {
      FRAMEWIRE_TRY(lobby_.settings.check_peer(handshake_.version()));
      if (lobby_.unconnected_paths() >= kMostUnconnectedPaths) return now + kTurnCheckInterval;
      FRAMEWIRE_TRY(lobby_.host.admit(peer_at(source_)));
      if (!called_at_) called_at_ = now;
      if (!lobby_.host.vet(peer_at(source_), *called_at_)) return now + kTurnCheckInterval;
      reader_.emplace(
          lobby_.background, lobby_.worker, lobby_.settings.provider,
          [local = without_port(local_)](const Provider& provider) {
            return provider.open_reader(local);
          },
          lobby_.ticket);
    }
    const Result<bool> has_opened = reader_->finish_opening();
    FRAMEWIRE_TRY(has_opened);
    if (*has_opened) handshake_.on_opened(reader_->gid(), now);
    return kNever;
  }

  // Not reading is what holds the sender back while the application has no room.
  [[nodiscard]] bool is_held_up() const { return collector_ && collector_->is_waiting(); }

  Result<Instant> read(PacketReader& reader, Instant now) {
    std::size_t count = 0;
    while (count < kMostMessagesPerStep && !is_held_up()) {
      const auto messages = reader.read(now);
      FRAMEWIRE_TRY(messages);
      if (messages->empty()) break;
      count += messages->size();
      for (const wire::Bytes message : *messages) FRAMEWIRE_TRY(take(message, now));
    }
    if (count > 0 || is_held_up()) handshake_.on_data(now);

    Result<Instant> due = collector_ ? collector_->step(now) : kNever;
    if (!due || is_held_up()) return due;
    return std::min({*due, reader.next_poll(now), collector_ ? kNever : now + kProbePollInterval});
  }

  Result<void> take(wire::Bytes message, Instant now) {
    if (collector_) {
      data_at_ = now;
      collector_->on_message(message, now);
      return {};
    }
    handshake_.on_probe_packet(now);
    if (handshake_.phase() != Phase::connected) return {};
    const PeerInfo peer = peer_at(source_);
    FRAMEWIRE_TRY(lobby_.host.admit(peer));
    ++lobby_.connected;
    is_attempting_ = false;
    collector_.emplace(
        lobby_.host, peer, lobby_.settings.path_status(address_of(source_), handshake_.version()),
        wire::Reassembler::Settings{.protocol = handshake_.version().layouts(),
                                    .patience = patience_of(lobby_.options),
                                    .stall_timeout = silence_timeout_of(lobby_.options)},
        lobby_.worker);
    return {};
  }

  void end(const Departure& departure) {
    if (std::exchange(is_attempting_, false)) {
      lobby_.host.on_failed_attempt(
          {departure.state, address_of(source_).to_string() + ": " + departure.reason});
    }
    close(departure);
  }

  void close(const Departure& departure) {
    go_down(departure);
    reader_.reset();
  }

  void go_down(const Departure& departure) {
    if (!collector_) return;
    collector_->go_down(departure);
    collector_.reset();
    --lobby_.connected;
  }

  void send_replies() {
    while (const auto packet = handshake_.next_outgoing()) send(*packet, lobby_.socket);
  }

  void send(const wire::ControlPacket& packet, const UdpSocket& socket) const {
    std::array<std::byte, wire::kMaxControlBytes> buffer;
    socket.send_to(encode(packet, buffer), reply_to_, local_);
  }

  Lobby& lobby_;
  const sockaddr_in source_;
  sockaddr_in reply_to_;
  const in_addr local_;
  wire::ReceiverHandshake handshake_;
  Instant data_at_;
  std::optional<Instant> called_at_;
  bool is_attempting_ = false;
  bool is_unreachable_ = false;
  std::optional<BackgroundLink<PacketReader>> reader_;
  std::optional<Collector> collector_;
};

}  // namespace

std::unique_ptr<Caller> make_fabric_caller(Lobby& lobby, const Datagram& first) {
  if (!wire::decode_control(first.bytes)) return nullptr;
  return std::make_unique<FabricCaller>(lobby, first);
}

}  // namespace framewire::detail::cdi_wire
