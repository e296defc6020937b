#include <algorithm>

#include "adapters/shm/message.hpp"
#include "adapters/shm/paths.hpp"
#include "base/errors.hpp"
#include "base/ring.hpp"

namespace framewire::detail::shm {
namespace {

constexpr int kMessagesReadPerStep = 32;

/// The kernel copies packets, so their memory needs nothing, and the peer never names it.
class PacketMemory final : public Registration {
 public:
  [[nodiscard]] RemoteAddress remote(const std::byte* /*byte*/) const override { return {}; }
};

class MappingReceiver final : public ReceivePath {
 public:
  MappingReceiver(Worker& worker, std::unique_ptr<Door> door, Mappings mappings)
      : worker_(worker), door_(std::move(door)), mappings_(std::move(mappings)) {}

  [[nodiscard]] Capabilities capabilities() const override { return kCapabilities; }
  [[nodiscard]] std::string describe() const override {
    return "reads the sender's pools in place";
  }
  [[nodiscard]] PathCounters counters() const override { return {0, landed_}; }
  [[nodiscard]] std::vector<std::byte> address() const override { return door_->address(); }
  Result<void> connect(std::span<const std::byte> /*peer_address*/) override { return {}; }

  Result<bool> poll_connected() override {
    if (socket_) return true;
    auto socket = door_->poll();
    FRAMEWIRE_TRY(socket);
    if (!*socket) return false;
    door_.reset();
    socket_ = *std::move(socket);
    watch_.emplace(worker_, socket_.get());
    return true;
  }

  Result<std::unique_ptr<Registration>> register_memory(MemoryRange /*memory*/,
                                                        Access /*access*/) override {
    return std::unique_ptr<Registration>(std::make_unique<PacketMemory>());
  }

  Result<void> post_receive(Lane lane, std::span<std::byte> buffer,
                            const Registration& /*registration*/, std::uint32_t cookie) override {
    receives_[lane].push({buffer, cookie});
    return {};
  }

  /// A message's lane shows only once it is read, so each is read into a receive of the bulk lane.
  /// If those run out, the core posts more before the next poll.
  Result<void> poll(ReceiveHandler& handler) override {
    for (int count = 0; count < kMessagesReadPerStep; ++count) {
      if (!watch_->readable || receives_[Lane::bulk].empty()) break;
      const std::span<std::byte> buffer = receives_[Lane::bulk].front().buffer;
      const auto message = receive_message(socket_.get(), buffer);
      FRAMEWIRE_TRY(message);
      watch_->readable = message->has_value();
      if (*message) FRAMEWIRE_TRY(take(**message, buffer.first((*message)->body_bytes), handler));
    }
    return {};
  }

  Result<SharedView> view(RemoteAddress start, std::uint64_t bytes) override {
    return mappings_.view(start, bytes);
  }

  Instant next_poll(Instant now) override {
    return (watch_ ? watch_->readable : door_->has_work()) ? now : kNever;
  }

  /// Nothing runs between polls, and the socket closes with the path.
  void shut_down() noexcept override {}

 private:
  struct Receive {
    std::span<std::byte> buffer;
    std::uint32_t cookie = 0;
  };

  Result<void> take(const Received& message, Segment body, ReceiveHandler& handler) {
    switch (message.header.kind) {
      case Header::Kind::bulk_packet: return land(Lane::bulk, body, handler);
      case Header::Kind::express_packet: return land(Lane::express, body, handler);
      case Header::Kind::share:
        if (message.file) return mappings_.add(message.header.key, message.file);
        return Error::fixed(Errc::unavailable,
                            "the sender's pool did not arrive; is the receiver at its limit of "
                            "open files (ulimit -n)?");
      case Header::Kind::forget: mappings_.forget(message.header.key); return {};
      default: return Error::fixed(Errc::malformed, "the sender wrote a message of no known kind");
    }
  }

  Result<void> land(Lane lane, Segment packet, ReceiveHandler& handler) {
    if (receives_[lane].empty() || packet.size() > receives_[lane].front().buffer.size()) {
      return Error::fixed(Errc::malformed, "the peer sent a packet that it had no credit for");
    }
    const Receive receive = receives_[lane].pop();
    if (lane != Lane::bulk) std::copy(packet.begin(), packet.end(), receive.buffer.begin());
    ++landed_;
    handler.on_packet(lane, receive.cookie, packet.size());
    return {};
  }

  Worker& worker_;
  std::unique_ptr<Door> door_;  // Until the sender has come.
  Descriptor socket_;
  std::optional<Watch> watch_;
  Mappings mappings_;
  PerLane<Ring<Receive>> receives_;
  std::uint64_t landed_ = 0;
};

}  // namespace

std::unique_ptr<ReceivePath> make_receive_path(Worker& worker, std::unique_ptr<Door> door,
                                               Mappings mappings) {
  return std::make_unique<MappingReceiver>(worker, std::move(door), std::move(mappings));
}

}  // namespace framewire::detail::shm
