#include <algorithm>
#include <vector>

#include "adapters/cdi/caller.hpp"
#include "adapters/cdi/ports.hpp"
#include "base/errors.hpp"
#include "base/random.hpp"
#include "io/loop.hpp"
#include "probe/cdi/receiver_handshake.hpp"

namespace framewire::detail::cdi_wire {
namespace {

class ReceivePort final : public Port, Worker {
 public:
  ReceivePort(Settings settings, Loop& loop) : Worker(loop), settings_(std::move(settings)) {}

  Result<void> listen(const PortContext& context, ReceiveHost& host) {
    auto socket = UdpSocket::listen(settings_.address, settings_.url, *this);
    FRAMEWIRE_TRY(socket);
    socket_ = *std::move(socket);
    if (!settings_.provider) socket_->deepen_queue();
    settings_.url.port = socket_->local().port();
    lobby_.emplace(Lobby{settings_, context.options, host, context.background, *this, *socket_});
    return {};
  }

  [[nodiscard]] const Url& url() const override { return settings_.url; }
  [[nodiscard]] bool has_left() const override { return loop().now() >= left_at_; }

  void leave() override {
    const Instant now = loop().now();
    for (const Known& known : callers_) {
      known.caller->leave();
      known.caller->say_goodbye(*socket_, now - kGrace);
    }
    socket_.reset();
    if (!settings_.provider || callers_.empty()) return;
    const auto is_told = [](const Known& known) { return known.caller->is_gone(); };
    if (!std::all_of(callers_.begin(), callers_.end(), is_told)) late_goodbye_at_ = now + kGrace;
    left_at_ = late_goodbye_at_.value_or(now) + kLinger;
    wake();
  }

  Instant step(Instant now) override {
    if (!socket_) return say_late_goodbye(now);
    for (const Datagram& datagram : socket_->receive()) {
      Caller* caller = find(datagram.source);
      if (caller == nullptr) caller = welcome(datagram);
      if (caller != nullptr) caller->on_datagram(datagram, now);
    }
    while (const std::optional<sockaddr_in> closed = socket_->take_closed_port()) {
      if (Caller* const caller = find(*closed)) caller->on_unreachable();
    }
    Instant due = socket_->may_have_more() ? now : kNever;
    for (const Known& known : callers_) due = std::min(due, known.caller->step(now));
    std::erase_if(callers_, [](const Known& known) { return known.caller->is_gone(); });
    return due;
  }

 private:
  // Beyond this many senders that are not yet connected, each new one pushes the oldest out.
  static constexpr std::ptrdiff_t kMostPending = 256;

  // The SDK's sender fails the payloads whose completions it has not read when our Reset comes,
  // though they have arrived. So one that has just sent is told this much later.
  static constexpr Duration kGrace = std::chrono::milliseconds(80);
  // It can also crash if its data path closes before it has acted on the Reset.
  static constexpr Duration kLinger = std::chrono::milliseconds(100);

  struct Known {
    sockaddr_in source;
    std::unique_ptr<Caller> caller;
  };

  // Our own port is free for a successor by now, so this goes from another.
  Instant say_late_goodbye(Instant now) {
    if (!late_goodbye_at_ || now < *late_goodbye_at_) return late_goodbye_at_.value_or(kNever);
    late_goodbye_at_.reset();
    if (const auto socket =
            UdpSocket::listen(settings_.address.with_port(0), settings_.url, *this)) {
      for (const Known& known : callers_) known.caller->say_goodbye(**socket, now);
    }
    return kNever;
  }

  Caller* find(const sockaddr_in& source) {
    for (const Known& known : callers_) {
      if (known.source.sin_port == source.sin_port &&
          known.source.sin_addr.s_addr == source.sin_addr.s_addr) {
        return known.caller.get();
      }
    }
    return nullptr;
  }

  Caller* welcome(const Datagram& first) {
    auto caller =
        settings_.provider ? make_fabric_caller(*lobby_, first) : make_udp_caller(*lobby_, first);
    if (!caller) return nullptr;
    const auto is_pending = [](const Known& known) { return !known.caller->is_connected(); };
    if (std::count_if(callers_.begin(), callers_.end(), is_pending) >= kMostPending) {
      callers_.erase(std::find_if(callers_.begin(), callers_.end(), is_pending));
    }
    callers_.push_back({first.source, std::move(caller)});
    return callers_.back().caller.get();
  }

  Settings settings_;
  std::unique_ptr<UdpSocket> socket_;
  std::optional<Lobby> lobby_;
  std::vector<Known> callers_;  // In order of arrival.
  std::optional<Instant> late_goodbye_at_;
  Instant left_at_;
};

}  // namespace

PeerInfo peer_at(const sockaddr_in& source) {
  // Without the port, which a restart changes.
  return {.instance = random_bits(), .name = address_of(source).host()};
}

Duration silence_timeout_of(const ConnectionOptions& options) {
  return std::max(options.silence_timeout, wire::ReceiverHandshake::Settings().silence_timeout);
}

Result<std::unique_ptr<Port>> open_receive_port(Settings settings, const PortContext& context,
                                                ReceiveHost& host) {
  auto port = std::make_unique<ReceivePort>(std::move(settings), context.loop);
  FRAMEWIRE_TRY(port->listen(context, host));
  return std::unique_ptr<Port>(std::move(port));
}

}  // namespace framewire::detail::cdi_wire
