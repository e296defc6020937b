#include <fcntl.h>

#include <cerrno>

#include "adapters/shm/message.hpp"
#include "adapters/shm/paths.hpp"
#include "base/errors.hpp"
#include "base/ring.hpp"

namespace framewire::detail::shm {
namespace {

constexpr int kMessagesWrittenPerStep = 32;

class SharingSender final : public SendPath {
 public:
  SharingSender(Worker& worker, Users users) : worker_(worker), users_(std::move(users)) {
    for (Ring<Operation>& packets : packets_) packets.reserve(kCapabilities.window);
  }

  [[nodiscard]] Capabilities capabilities() const override { return kCapabilities; }
  [[nodiscard]] std::string describe() const override { return "shares its pools, read-only"; }
  [[nodiscard]] std::vector<std::byte> address() const override { return {}; }

  [[nodiscard]] PathCounters counters() const override {
    const std::uint64_t written = written_[Lane::bulk] + written_[Lane::express];
    return {written, written};
  }

  Result<void> connect(std::span<const std::byte> peer_address) override {
    auto socket = call_at(peer_address, users_);
    FRAMEWIRE_TRY(socket);
    socket_ = *std::move(socket);
    return {};
  }

  /// A receiver that turns us away says why on the control channel.
  Result<bool> poll_connected() override { return true; }

  Result<std::unique_ptr<Registration>> register_memory(MemoryRange memory,
                                                        Access /*access*/) override {
    // A copy, since the registration may end while the socket has no room for it.
    Descriptor file(::fcntl(memory.shared_descriptor, F_DUPFD_CLOEXEC, 0));
    if (!file) return system_error("cannot share a pool", errno);
    shares_.push({++last_key_, std::move(file)});
    return std::unique_ptr<Registration>(
        std::make_unique<SharedMemory>(*this, last_key_, memory.bytes.data()));
  }

  Result<std::size_t> post(Lane lane, std::span<const Operation> operations) override {
    for (const Operation& operation : operations) packets_[lane].push(operation);
    return operations.size();
  }

  Result<void> poll() override {
    for (int count = 0; count < kMessagesWrittenPerStep && can_write(); ++count) {
      const auto written = write_next();
      FRAMEWIRE_TRY(written);
      if (*written) continue;
      if (!room_) room_.emplace(worker_, socket_.get(), Watch::Interest::read_write);
      room_->writable = false;
    }
    if (!has_messages()) room_.reset();
    return {};
  }

  [[nodiscard]] std::uint64_t finished(Lane lane) const override { return written_[lane]; }

  Instant next_poll(Instant now) override { return can_write() ? now : kNever; }

  /// The kernel has copied what was written, and the socket closes with the path.
  void shut_down() noexcept override {}

 private:
  /// Lets the receiver name memory by a key and an offset, and learn nothing of our addresses.
  class SharedMemory final : public Registration {
   public:
    SharedMemory(SharingSender& path, std::uint64_t key, const std::byte* start)
        : path_(path), key_(key), start_(start) {}
    ~SharedMemory() override { path_.forget(key_); }

    [[nodiscard]] RemoteAddress remote(const std::byte* byte) const override {
      return {static_cast<std::uint64_t>(byte - start_), key_};
    }

   private:
    SharingSender& path_;
    std::uint64_t key_;
    const std::byte* start_;
  };

  struct Share {
    std::uint64_t key = 0;
    Descriptor file;
  };

  struct Farewell {
    std::uint64_t key = 0;
    PerLane<std::uint64_t> after{};  // The packets that may still refer to the key.
  };

  void forget(std::uint64_t key) {
    Farewell farewell{key};
    for (const Lane lane : kLanes) farewell.after[lane] = written_[lane] + packets_[lane].size();
    farewells_.push(farewell);
  }

  [[nodiscard]] bool has_messages() const {
    return !shares_.empty() || !farewells_.empty() || !packets_[Lane::bulk].empty() ||
           !packets_[Lane::express].empty();
  }

  [[nodiscard]] bool can_write() const { return has_messages() && (!room_ || room_->writable); }

  [[nodiscard]] bool farewell_is_due() const {
    return !farewells_.empty() && written_[Lane::bulk] >= farewells_[0].after[Lane::bulk] &&
           written_[Lane::express] >= farewells_[0].after[Lane::express];
  }

  /// Returns false if the socket has no room.
  Result<bool> write_next() {
    if (!shares_.empty()) {
      return write(shares_, {Header::Kind::share, shares_[0].key}, {}, shares_[0].file.get());
    }
    if (farewell_is_due()) return write(farewells_, {Header::Kind::forget, farewells_[0].key});
    const Lane lane = packets_[Lane::express].empty() ? Lane::bulk : Lane::express;
    const auto kind = lane == Lane::bulk ? Header::Kind::bulk_packet : Header::Kind::express_packet;
    auto written = write(packets_[lane], {kind}, packets_[lane][0].sources);
    if (written && *written) ++written_[lane];
    return written;
  }

  /// Writes the message that stands for the first of `queue`, and takes that off.
  template <typename T>
  Result<bool> write(Ring<T>& queue, Header header, std::span<const Source> body = {},
                     int file = -1) {
    auto written = send_message(socket_.get(), header, body, file);
    if (written && *written) queue.pop();
    return written;
  }

  Worker& worker_;
  Users users_;
  Descriptor socket_;
  // Only while the socket is full. Otherwise each of the receiver's reads would have to wake us.
  std::optional<Watch> room_;
  Ring<Share> shares_;
  Ring<Farewell> farewells_;
  PerLane<Ring<Operation>> packets_;
  PerLane<std::uint64_t> written_{};
  std::uint64_t last_key_ = 0;
};

}  // namespace

std::unique_ptr<SendPath> make_send_path(Worker& worker, Users users) {
  return std::make_unique<SharingSender>(worker, std::move(users));
}

}  // namespace framewire::detail::shm
