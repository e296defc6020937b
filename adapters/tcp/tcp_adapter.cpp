#include "adapters/tcp/tcp_adapter.hpp"

#include "adapters/tcp/lane_reader.hpp"
#include "adapters/tcp/lane_writer.hpp"
#include "base/errors.hpp"

namespace framewire::detail::tcp {
namespace {

constexpr Capabilities kCapabilities{// Small enough that the core sees progress on a slow link.
                                     .max_write_bytes = std::uint64_t{8} << 20,
                                     .max_packet_bytes = 65536,
                                     .window = 64,
                                     .max_write_sources = 1024,
                                     .max_packet_sources = 1024,
                                     .lends_pages = true};

/// What both ends do alike: they have no address to give, and wait for their lanes' sockets.
template <typename Interface, typename LaneEnd>
class SocketPath : public Interface {
 public:
  explicit SocketPath(const PathContext& context)
      : worker_(*context.worker), lane_sockets_(*context.lane_sockets) {}

  [[nodiscard]] Capabilities capabilities() const override { return kCapabilities; }
  [[nodiscard]] std::vector<std::byte> address() const override { return {}; }
  Result<void> connect(std::span<const std::byte> /*peer_address*/) override { return {}; }

  Result<bool> poll_connected() override {
    for (const Lane lane : kLanes) {
      if (lanes_[lane]) continue;
      auto socket = lane_sockets_.take(lane);
      FRAMEWIRE_TRY(socket);
      if (*socket) open_lane(lane, *std::move(socket));
    }
    return is_connected();
  }

  /// Nothing runs between polls, and the sockets close with the path.
  void shut_down() noexcept override {}

 protected:
  virtual void open_lane(Lane lane, Descriptor socket) = 0;
  [[nodiscard]] bool is_connected() const { return lanes_[Lane::bulk] && lanes_[Lane::express]; }

  Worker& worker_;
  LaneSockets& lane_sockets_;
  PerLane<std::optional<LaneEnd>> lanes_;
};

class Sender final : public SocketPath<SendPath, LaneWriter> {
 public:
  Sender(const PathContext& context, bool may_lend) : SocketPath(context), may_lend_(may_lend) {}

  [[nodiscard]] std::string describe() const override {
    return lanes_[Lane::bulk]->is_lending() ? "lends its pages to the kernel"
                                            : "copies to the kernel";
  }

  [[nodiscard]] PathCounters counters() const override {
    PathCounters counters;
    for (const auto& lane : lanes_) {
      counters.operations += lane->posted();
      counters.completions += lane->finished();
    }
    return counters;
  }

  Result<std::unique_ptr<Registration>> register_memory(MemoryRange /*memory*/,
                                                        Access /*access*/) override {
    return Error::fixed(Errc::unsupported, "a TCP sender registers no memory");
  }

  Result<std::size_t> post(Lane lane, std::span<const Operation> operations) override {
    for (const Operation& operation : operations) lanes_[lane]->post(operation);
    return operations.size();
  }

  Result<void> poll() override {
    FRAMEWIRE_TRY(lanes_[Lane::express]->write());
    return lanes_[Lane::bulk]->write();
  }

  [[nodiscard]] std::uint64_t finished(Lane lane) const override {
    return lanes_[lane]->finished();
  }

  Instant next_poll(Instant now) override {
    if (!is_connected()) return kNever;
    return lanes_[Lane::express]->has_work() || lanes_[Lane::bulk]->has_work() ? now : kNever;
  }

 private:
  void open_lane(Lane lane, Descriptor socket) override {
    lanes_[lane].emplace(std::move(socket), worker_, may_lend_);
  }

  bool may_lend_;
};

/// Lets the peer name memory by a key and an offset, and learn nothing of our addresses.
class Target final : public Registration {
 public:
  Target(Targets& targets, std::uint64_t key, std::span<std::byte> memory)
      : targets_(targets), key_(key), start_(memory.data()) {
    targets_[key_] = memory;
  }
  ~Target() override { targets_.erase(key_); }

  [[nodiscard]] RemoteAddress remote(const std::byte* byte) const override {
    return {static_cast<std::uint64_t>(byte - start_), key_};
  }

 private:
  Targets& targets_;
  std::uint64_t key_;
  const std::byte* start_;
};

class Receiver final : public SocketPath<ReceivePath, LaneReader> {
 public:
  using SocketPath::SocketPath;

  [[nodiscard]] std::string describe() const override { return "reads straight into its slots"; }

  [[nodiscard]] PathCounters counters() const override {
    return {0, lanes_[Lane::bulk]->landed() + lanes_[Lane::express]->landed()};
  }

  Result<std::unique_ptr<Registration>> register_memory(MemoryRange memory,
                                                        Access /*access*/) override {
    return std::unique_ptr<Registration>(
        std::make_unique<Target>(targets_, ++last_key_, memory.bytes));
  }

  Result<void> post_receive(Lane lane, std::span<std::byte> buffer,
                            const Registration& /*registration*/, std::uint32_t cookie) override {
    lanes_[lane]->post_receive(buffer, cookie);
    return {};
  }

  Result<void> poll(ReceiveHandler& handler) override {
    const auto express_bytes = lanes_[Lane::express]->read(handler, kShortReadBytes);
    FRAMEWIRE_TRY(express_bytes);
    polls_since_express_ = *express_bytes > kKeepAliveBytes ? 0 : polls_since_express_ + 1;
    const bool express_is_in_use = polls_since_express_ < kPollsUntilIdle;
    FRAMEWIRE_TRY(
        lanes_[Lane::bulk]->read(handler, express_is_in_use ? kShortReadBytes : kLongReadBytes));
    return {};
  }

  Instant next_poll(Instant now) override {
    if (!is_connected()) return kNever;
    return lanes_[Lane::express]->has_work() || lanes_[Lane::bulk]->has_work() ? now : kNever;
  }

 private:
  void open_lane(Lane lane, Descriptor socket) override {
    lanes_[lane].emplace(std::move(socket), worker_, lane, targets_);
  }

  // Long reads carry a tenth more, but would keep the express lane waiting four times as long.
  static constexpr std::size_t kShortReadBytes = std::size_t{1} << 20;
  static constexpr std::size_t kLongReadBytes = std::size_t{4} << 20;
  static constexpr std::size_t kKeepAliveBytes = 256;
  static constexpr std::uint64_t kPollsUntilIdle = 1000;

  Targets targets_;
  std::uint64_t last_key_ = 0;
  std::uint64_t polls_since_express_ = kPollsUntilIdle;
};

class TcpAdapter final : public Adapter {
 public:
  [[nodiscard]] std::string_view name() const override { return "tcp"; }
  [[nodiscard]] std::span<const std::string_view> option_names() const override { return kOptions; }
  [[nodiscard]] bool is_candidate() const override { return true; }

  Result<void> prepare(const Url& url) override {
    FRAMEWIRE_TRY(url.number("lend", 1, 0, 1));
    return {};
  }

  Result<std::unique_ptr<SendPath>> open_sender(const PathContext& context) override {
    const bool may_lend = *context.url.number("lend", 1, 0, 1) != 0;
    return std::unique_ptr<SendPath>(std::make_unique<Sender>(context, may_lend));
  }

  Result<std::unique_ptr<ReceivePath>> open_receiver(const PathContext& context) override {
    return std::unique_ptr<ReceivePath>(std::make_unique<Receiver>(context));
  }

  AdapterReport diagnose() override {
    return {.name = "tcp",
            .details = {PageLender::create()
                            ? "page lending is available"
                            : "senders copy: there is no 1 MiB pipe to be had (fs.pipe-max-size)"}};
  }

 private:
  static constexpr std::array<std::string_view, 1> kOptions{"lend"};
};

}  // namespace

std::unique_ptr<Adapter> make_adapter() { return std::make_unique<TcpAdapter>(); }

}  // namespace framewire::detail::tcp
