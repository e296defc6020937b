#include <array>
#include <numeric>
#include <vector>

#include "adapters/cdi/fabric_link.hpp"
#include "adapters/cdi/provider_socket.hpp"
#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {
namespace {

class FabricReader final : public PacketReader {
 public:
  FabricReader(FabricPort port, std::size_t receives)
      : unposted_(receives), port_(std::move(port)) {
    std::iota(unposted_.begin(), unposted_.end(), 0);
  }

  Result<void> post_receives() {
    for (; !unposted_.empty(); unposted_.pop_back()) {
      const std::size_t index = unposted_.back();
      const Result<bool> taken = port_.endpoint().receive(
          port_.buffer(index), port_.pool_descriptor(), port_.context(index));
      FRAMEWIRE_TRY(taken);
      if (!*taken) break;
    }
    return {};
  }

  Result<std::span<const wire::Bytes>> read(Instant now) override {
    FRAMEWIRE_TRY(post_receives());
    std::array<fabric::Completion, kBatch> room;
    const auto completions = port_.endpoint().completions().read(room);
    FRAMEWIRE_TRY(completions);
    if (completions->empty()) FRAMEWIRE_TRY(port_.endpoint().events().check());
    std::size_t count = 0;
    for (const fabric::Completion& completion : *completions) {
      const std::size_t index = port_.index_of(completion);
      const wire::Bytes buffer = port_.buffer(index);
      unposted_.push_back(index);
      messages_[count++] = buffer.first(std::min(completion.len, buffer.size()));
    }
    if (count > 0) pace_.on_progress(now);
    return std::span<const wire::Bytes>(messages_).first(count);
  }

  [[nodiscard]] Instant next_poll(Instant now) const override { return pace_.next(now); }

 private:
  static constexpr std::size_t kBatch = 64;

  std::vector<std::size_t> unposted_;
  std::array<wire::Bytes, kBatch> messages_;
  PollPace pace_;
  FabricPort port_;
};

}  // namespace

Result<Opened<PacketReader>> open_fabric_reader(fabric::Info offer) {
  // Each provider fills these only while it is read: sockets one at a time, and efa 50, from
  // buffers of its own. So a few are enough, and stay in the cache.
  const bool is_efa = offer.is_efa();
  const std::size_t receives = is_efa ? 128 : 8;
  // Those of efa hold what comes between two polls, as a sender that finds none free backs off.
  constexpr std::size_t kPacketsBetweenPolls = 2048;
  auto port = FabricPort::open(std::move(offer), receives, FI_RECV,
                               {.receives = is_efa ? kPacketsBetweenPolls : receives});
  FRAMEWIRE_TRY(port);
  const wire::Gid gid = port->gid();
  if (!is_efa) ProviderSocket::listening_at(gid).deepen_queue();
  auto reader = std::make_unique<FabricReader>(*std::move(port), receives);
  FRAMEWIRE_TRY(reader->post_receives());
  return Opened<PacketReader>{std::move(reader), gid};
}

}  // namespace framewire::detail::cdi_wire
