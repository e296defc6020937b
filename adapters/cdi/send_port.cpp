#include <algorithm>
#include <array>
#include <optional>

#include "adapters/cdi/ports.hpp"
#include "adapters/cdi/transmitter.hpp"
#include "adapters/cdi/udp_writer.hpp"
#include "base/errors.hpp"
#include "base/random.hpp"
#include "probe/cdi/sender_handshake.hpp"

namespace framewire::detail::cdi_wire {
namespace {

class SendPort final : public Port, Worker {
 public:
  SendPort(Settings settings, const PortContext& context, SendHost& host)
      : Worker(context.loop),
        settings_(std::move(settings)),
        options_(context.options),
        host_(host),
        peer_{.instance = random_bits(),
              .name = settings_.address.to_string(),
              .path_index = context.path_index,
              .path_count = context.path_count} {}

  [[nodiscard]] const Url& url() const override { return settings_.url; }
  [[nodiscard]] bool has_left() const override { return true; }

  void leave() override {
    if (transmitter_) go_down({ConnectionState::finished, "the sender has closed"});
    prober_.reset();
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
      due = std::min(handshake_->next_deadline(), prober_ ? prober_->next_poll(now) : kNever);
    } else {
      // A plain UDP receiver says nothing, but what comes must not pile up.
      socket_->receive();
      while (socket_->take_closed_port()) continue;
      if (!transmitter_) {
        FRAMEWIRE_TRY(
            come_up(std::make_unique<UdpWriter>(*socket_, settings_.udp_megabits_per_second),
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
    if (handshake_->phase() == Phase::probing) FRAMEWIRE_TRY(probe(now));
    if (handshake_->phase() == Phase::connected && !transmitter_) {
      if (probes_sent_ < wire::kProbePackets) {
        return Error::fixed(Errc::malformed, "the peer said it was connected before it was probed");
      }
      FRAMEWIRE_TRY(come_up(std::move(prober_), handshake_->version()));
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
    if (!prober_) {
      FRAMEWIRE_TRY(settings_.check_peer(handshake_->version()));
      auto opened = settings_.provider->open_writer(socket_->local(), handshake_->peer_gid());
      if (!opened) return opened.error().within("probe stage");
      prober_ = std::move(opened->link);
      handshake_->set_own_gid(opened->gid);
    }
    for (; probes_sent_ < wire::kProbePackets && !prober_->header_room().empty(); ++probes_sent_) {
      const auto message = prober_->header_room().first(wire::kProbePacketBytes);
      wire::encode_probe(probes_sent_, utc_microseconds(), handshake_->version().layouts(),
                         message);
      prober_->queue({.header = message});
    }
    if (const Result<void> polled = prober_->poll(now); !polled) {
      return polled.error().within("probe stage");
    }
    if (probes_sent_ < wire::kProbePackets && !prober_->header_room().empty()) wake();
    return {};
  }

  Result<void> come_up(std::unique_ptr<PacketWriter> writer, wire::Version version) {
    FRAMEWIRE_TRY(host_.admit(peer_));
    transmitter_.emplace(std::move(writer), version.layouts(),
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
    prober_.reset();
    probes_sent_ = 0;
    awaits_answer_ = false;
    // The SDK goes on expecting the next payload number from a port that it knows, and we start
    // again at 0. But each new port takes one of its endpoints, so ours stays while it can.
    if (has_sent || !handshake_) return socket_.reset();
    handshake_->restart(resume_at_);
  }

  const Settings settings_;
  const ConnectionOptions& options_;
  SendHost& host_;
  const PeerInfo peer_;
  StreamNumbers numbers_;

  Instant resume_at_;
  std::unique_ptr<UdpSocket> socket_;
  std::optional<wire::SenderHandshake> handshake_;  // Never for plain UDP.
  bool awaits_answer_ = false;                      // To a Reset.
  std::unique_ptr<PacketWriter> prober_;            // The link, until it has been proved.
  std::uint16_t probes_sent_ = 0;
  std::optional<Transmitter> transmitter_;
};

}  // namespace

std::unique_ptr<Port> open_send_port(Settings settings, const PortContext& context,
                                     SendHost& host) {
  return std::make_unique<SendPort>(std::move(settings), context, host);
}

}  // namespace framewire::detail::cdi_wire
