#include <algorithm>
#include <array>
#include <chrono>
#include <optional>

#include "adapters/cdi/background_link.hpp"
#include "adapters/cdi/ports.hpp"
#include "adapters/cdi/transmitter.hpp"
#include "adapters/cdi/udp_writer.hpp"
#include "base/errors.hpp"
#include "base/random.hpp"
#include "probe/cdi/sender_handshake.hpp"

namespace framewire::detail::cdi_wire {
namespace {

bool has_room_for_probe(PacketWriter& writer) {
  return writer.queued() < wire::kProbePackets && !writer.header_room().empty();
}

void queue_probe(PacketWriter& writer, wire::Protocol protocol) {
  const auto message = writer.header_room().first(wire::kProbePacketBytes);
  wire::encode_probe(static_cast<std::uint16_t>(writer.queued()), utc_microseconds(), protocol,
                     message);
  writer.queue({.header = message});
}

// The first packet is part of opening: at it the sockets provider connects, and efa pins memory.
Result<Opened<PacketWriter>> open_and_send_first_probe(const Provider& provider,
                                                       const SocketAddress& local,
                                                       const wire::Gid& peer,
                                                       wire::Protocol protocol) {
  auto opened = provider.open_writer(local, peer);
  FRAMEWIRE_TRY(opened);
  queue_probe(*opened->link, protocol);
  FRAMEWIRE_TRY(opened->link->poll(std::chrono::steady_clock::now()));
  return opened;
}

class SendPort final : public Port, Worker {
 public:
  SendPort(Settings settings, const PortContext& context, SendHost& host)
      : Worker(context.loop),
        settings_(std::move(settings)),
        options_(context.options),
        background_(context.background),
        host_(host),
        peer_{.instance = random_bits(),
              .name = settings_.address.to_string(),
              .path_index = context.path_index,
              .path_count = context.path_count} {}

  [[nodiscard]] const Url& url() const override { return settings_.url; }
  [[nodiscard]] bool has_left() const override { return true; }

  void leave() override {
    if (transmitter_) go_down({ConnectionState::finished, "the sender has closed"});
    close_link();
    socket_.reset();
    resume_at_ = kNever;
  }

  Instant step(Instant now) override {
    if (now < resume_at_) return resume_at_;
    const Result<Instant> due = advance(now);
    if (due) return *due;
    start_again(now, departure_for(due.error()));
    return resume_at_;
  }

 private:
  using Phase = wire::SenderHandshake::Phase;

  // The SDK may take 500 ms over an Ack, and each false alarm costs it one of its five endpoints.
  static constexpr Duration kLeastSilence = std::chrono::seconds(2);
  static constexpr Duration kPauseAfterFailedAttempt = std::chrono::milliseconds(500);

  [[nodiscard]] Duration silence_timeout() const {
    return std::max(options_.silence_timeout, kLeastSilence);
  }

  Result<Instant> advance(Instant now) {
    if (!socket_) FRAMEWIRE_TRY(open_socket(now));
    Instant due = kNever;
    if (handshake_) {
      FRAMEWIRE_TRY(run_handshake(now));
      due = std::min(handshake_->next_deadline(),
                     writer() != nullptr ? writer()->next_poll(now) : kNever);
    } else {
      // A plain UDP receiver says nothing, but what comes must not pile up.
      socket_->receive();
      while (socket_->take_closed_port()) continue;
      if (!transmitter_) {
        FRAMEWIRE_TRY(come_up(udp_writer_.emplace(*socket_, settings_.udp_megabits_per_second),
                              settings_.version));
      }
    }
    if (socket_->may_have_more()) due = now;
    if (!transmitter_) return due;
    const Result<Instant> sending = transmitter_->step(now);
    FRAMEWIRE_TRY(sending);
    return std::min(due, *sending);
  }

  Result<void> open_socket(Instant now) {
    auto socket = UdpSocket::connect(settings_.address, settings_.url, *this);
    FRAMEWIRE_TRY(socket);
    socket_ = *std::move(socket);
    if (!settings_.provider) return {};
    const SocketAddress local = socket_->local();
    handshake_.emplace(wire::SenderHandshake::Settings{.origin = {.ip = local.host(),
                                                                  .control_port = local.port()},
                                                       .version = settings_.version,
                                                       .stage_timeout = options_.stage_timeout,
                                                       .silence_timeout = silence_timeout()},
                       now);
    return {};
  }

  Result<void> run_handshake(Instant now) {
    for (const Datagram& datagram : socket_->receive()) {
      if (const auto packet = wire::decode_control(datagram.bytes))
        handshake_->on_packet(*packet, now);
    }
    while (socket_->take_closed_port()) {
      handshake_->on_unreachable(now);
      awaits_answer_ = false;
      if (handshake_->phase() == Phase::resetting) note("nothing listens at");
    }
    handshake_->on_timer(now);

    if (handshake_->phase() == Phase::failed) {
      if (transmitter_) transmitter_->take_last_completions(now);
      return Error(Errc::disconnected, settings_.explain(handshake_->failure(),
                                                         handshake_->version(), silence_timeout()));
    }
    if (handshake_->phase() == Phase::probing) {
      FRAMEWIRE_TRY(settings_.check_peer(handshake_->version()));
      if (const Result<void> probed = probe(now); !probed)
        return probed.error().within("probe stage");
    }
    if (handshake_->phase() == Phase::connected && !transmitter_) {
      if (writer() == nullptr || writer()->queued() < wire::kProbePackets) {
        return Error::fixed(Errc::malformed, "the peer said it was connected before it was probed");
      }
      FRAMEWIRE_TRY(come_up(*writer(), handshake_->version()));
    }
    if (transmitter_) transmitter_->set_round_trip(handshake_->round_trip());

    if (const auto packet = handshake_->next_outgoing(now)) {
      std::array<std::byte, wire::kMaxControlBytes> buffer;
      socket_->send(encode(*packet, buffer));
      const bool is_reset = packet->command == wire::Command::reset;
      if (std::exchange(awaits_answer_, is_reset) && is_reset) note("no answer from");
    }
    return {};
  }

  // Says why a Reset has come to nothing.
  void note(std::string_view problem) {
    host_.on_failed_attempt({ConnectionState::disconnected,
                             fmt::format("reset stage: {} UDP port {}", problem, peer_.name)});
  }

  Result<void> probe(Instant now) {
    const wire::Protocol protocol = handshake_->version().layouts();
    if (!link_) {
      link_.emplace(background_, static_cast<Worker&>(*this), settings_.provider,
                    [local = socket_->local(), peer = handshake_->peer_gid(),
                     protocol](const Provider& provider) {
                      return open_and_send_first_probe(provider, local, peer, protocol);
                    });
    }
    const Result<bool> has_opened = link_->finish_opening();
    FRAMEWIRE_TRY(has_opened);
    if (*has_opened) handshake_->set_own_gid(link_->gid());
    if (writer() == nullptr) return {};

    while (has_room_for_probe(*writer())) queue_probe(*writer(), protocol);
    FRAMEWIRE_TRY(writer()->poll(now));
    if (has_room_for_probe(*writer())) wake();
    return {};
  }

  [[nodiscard]] PacketWriter* writer() const { return link_ ? link_->get() : nullptr; }

  void close_link() {
    link_.reset();
    udp_writer_.reset();
  }

  Result<void> come_up(PacketWriter& writer, wire::Version version) {
    FRAMEWIRE_TRY(host_.admit(peer_));
    transmitter_.emplace(writer, version.layouts(),
                         settings_.path_status(settings_.address, version), numbers_,
                         static_cast<Worker&>(*this));
    host_.on_up(*transmitter_, peer_);
    return {};
  }

  void go_down(const Departure& departure) {
    transmitter_->stop(handshake_ && handshake_->phase() == Phase::failed &&
                       handshake_->failure() == wire::Failure::reset);
    host_.on_down(*transmitter_, departure);
    transmitter_.reset();
  }

  void start_again(Instant now, const Departure& departure) {
    const bool has_sent = transmitter_ && transmitter_->has_sent();
    resume_at_ = transmitter_ && handshake_ ? now : now + kPauseAfterFailedAttempt;
    if (transmitter_) {
      go_down(departure);
    } else {
      host_.on_failed_attempt(departure);
    }
    close_link();
    awaits_answer_ = false;
    // The SDK goes on expecting the next payload number from a port that it knows, and we start
    // again at 0. But each new port takes one of its endpoints, so ours stays while it can.
    if (has_sent || !handshake_) return socket_.reset();
    handshake_->restart(resume_at_);
  }

  const Settings settings_;
  const ConnectionOptions& options_;
  Background& background_;
  SendHost& host_;
  const PeerInfo peer_;
  StreamNumbers numbers_;

  Instant resume_at_;
  std::unique_ptr<UdpSocket> socket_;
  std::optional<wire::SenderHandshake> handshake_;  // Never for plain UDP.
  bool awaits_answer_ = false;                      // To a Reset.
  std::optional<BackgroundLink<PacketWriter>> link_;
  std::optional<UdpWriter> udp_writer_;
  std::optional<Transmitter> transmitter_;
};

}  // namespace

std::unique_ptr<Port> open_send_port(Settings settings, const PortContext& context,
                                     SendHost& host) {
  return std::make_unique<SendPort>(std::move(settings), context, host);
}

}  // namespace framewire::detail::cdi_wire
