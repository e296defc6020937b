#include "simulation/simulated_network.hpp"

#include <deque>

namespace framewire::simulation {
namespace {

using ChannelResult = Result<std::unique_ptr<detail::Channel>>;

/// What has reached one end of a channel.
struct Inbox {
  std::vector<std::byte> bytes;
  bool closed = false;
  detail::Worker* reader = nullptr;

  void wake() const {
    if (reader != nullptr) reader->wake();
  }
};

struct Host {
  World& world;
  Ports& ports;
  std::shared_ptr<const Life> life;
};

class SimulatedChannel final : public detail::Channel {
 public:
  SimulatedChannel(Host host, std::uint16_t port, std::shared_ptr<Inbox> own,
                   std::shared_ptr<Inbox> other)
      : host_(std::move(host)), port_(port), own_(std::move(own)), other_(std::move(other)) {}

  ~SimulatedChannel() override {
    own_->reader = nullptr;
    host_.world.carry(port_, lag_, [other = other_] {
      other->closed = true;
      other->wake();
    });
  }

  void attach(detail::Worker& worker) override { own_->reader = &worker; }

  Result<std::size_t> read(std::span<std::byte> buffer) override {
    std::vector<std::byte>& bytes = own_->bytes;
    if (bytes.empty() && own_->closed) return Error::fixed(Errc::disconnected, "the peer is gone");
    std::size_t count = std::min(buffer.size(), bytes.size());
    if (count > 1 && host_.world.one_in(8)) count = 1 + host_.world.below(count);
    std::copy_n(bytes.begin(), count, buffer.begin());
    bytes.erase(bytes.begin(), bytes.begin() + static_cast<std::ptrdiff_t>(count));
    if (!bytes.empty() || own_->closed) own_->wake();
    return count;
  }

  Result<std::size_t> write(std::span<const std::byte> bytes) override {
    if (host_.life->killed) return bytes.size();
    host_.world.carry(port_, lag_,
                      [other = other_, sent = std::vector(bytes.begin(), bytes.end())] {
                        other->bytes.insert(other->bytes.end(), sent.begin(), sent.end());
                        other->wake();
                      });
    return bytes.size();
  }

  [[nodiscard]] detail::SocketAddress local() const override { return {}; }
  [[nodiscard]] detail::SocketAddress peer() const override { return {}; }

 private:
  Host host_;
  std::uint16_t port_;
  std::shared_ptr<Inbox> own_;
  std::shared_ptr<Inbox> other_;
  // One way only, so that the path that delivers a payload first need not be the first to say so.
  Duration lag_ = host_.world.one_in(2) ? host_.world.up_to(3ms) : Duration{};
};

}  // namespace

class SimulatedListener final : public detail::Listener {
 public:
  SimulatedListener(World& world, Ports& ports, std::shared_ptr<const Life> life,
                    std::uint16_t port, detail::Worker& worker)
      : world_(world), ports_(ports), life_(std::move(life)), port_(port), worker_(worker) {
    ports_[port_] = this;
  }
  ~SimulatedListener() override {
    // A frozen program's successor takes its address over.
    if (const auto own = ports_.find(port_); own != ports_.end() && own->second == this)
      ports_.erase(own);
  }

  ChannelResult accept() override {
    if (waiting_.empty()) return std::unique_ptr<detail::Channel>();
    auto channel = std::move(waiting_.front());
    waiting_.pop_front();
    return channel;
  }

  [[nodiscard]] std::uint16_t port() const override { return port_; }

  void take_call(std::shared_ptr<Inbox> own, std::shared_ptr<Inbox> caller) {
    waiting_.push_back(std::make_unique<SimulatedChannel>(Host{world_, ports_, life_}, port_,
                                                          std::move(own), std::move(caller)));
    worker_.wake();
  }

 private:
  World& world_;
  Ports& ports_;
  std::shared_ptr<const Life> life_;
  std::uint16_t port_;
  detail::Worker& worker_;
  std::deque<std::unique_ptr<detail::Channel>> waiting_;
};

namespace {

class SimulatedDialler final : public detail::Dialler {
 public:
  SimulatedDialler(Host host, std::uint16_t port) : host_(std::move(host)), port_(port) {}

  ChannelResult poll(Instant now) override {
    if (now < next_try_) return std::unique_ptr<detail::Channel>();
    next_try_ = now + detail::kDialInterval;
    if (host_.world.wire(port_).cut || !host_.ports.contains(port_)) {
      return Error::fixed(Errc::disconnected, "nobody answers");
    }
    const auto own = std::make_shared<Inbox>();
    const auto other = std::make_shared<Inbox>();
    host_.ports[port_]->take_call(other, own);
    return std::unique_ptr<detail::Channel>(
        std::make_unique<SimulatedChannel>(host_, port_, own, other));
  }

  [[nodiscard]] Instant next_poll() const override { return next_try_; }

 private:
  Host host_;
  std::uint16_t port_;
  Instant next_try_;
};

class SimulatedNetwork final : public detail::Network {
 public:
  explicit SimulatedNetwork(Host host) : host_(std::move(host)) {}

  Result<std::unique_ptr<detail::Listener>> listen(const detail::Url& url,
                                                   detail::Worker& worker) override {
    return std::unique_ptr<detail::Listener>(std::make_unique<SimulatedListener>(
        host_.world, host_.ports, host_.life, url.port, worker));
  }

  std::unique_ptr<detail::Dialler> dial(const detail::Url& url, Duration /*timeout*/,
                                        detail::Worker& /*worker*/) override {
    return std::make_unique<SimulatedDialler>(host_, url.port);
  }

 private:
  Host host_;
};

}  // namespace

std::unique_ptr<detail::Network> make_network(World& world, Ports& ports,
                                              std::shared_ptr<const Life> life) {
  return std::make_unique<SimulatedNetwork>(Host{world, ports, std::move(life)});
}

}  // namespace framewire::simulation
