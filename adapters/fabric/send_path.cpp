#include <algorithm>
#include <utility>

#include "adapters/fabric/context_table.hpp"
#include "adapters/fabric/link.hpp"
#include "base/errors.hpp"

namespace framewire::detail::fabric {
namespace {

// With FI_MORE the device hears of a batch only at its end, so a long one is cut into several.
constexpr std::size_t kLongestBatch = 16;

/// One lane's operations. Number N has context N modulo the window, until it counts as finished.
struct Outbox {
  struct Flight {
    bool pending = false;
  };

  ContextTable<Flight> contexts;
  std::uint64_t posted = 0;
  std::uint64_t finished = 0;
  bool refused = false;  ///< The provider had no room for the last operation offered.

  auto& entry(std::uint64_t number) noexcept { return contexts[number % contexts.size()]; }
  [[nodiscard]] std::size_t room() const noexcept { return contexts.size() - (posted - finished); }
  [[nodiscard]] bool waiting() const noexcept { return refused || posted != finished; }
};

class FabricSendPath final : public LinkedPath<SendPath> {
 public:
  explicit FabricSendPath(std::unique_ptr<Link> opened) : LinkedPath(std::move(opened)) {
    for (Outbox& outbox : outboxes_) outbox.contexts.resize(link().capabilities().window);
  }

  Result<std::size_t> post(Lane lane, std::span<const Operation> operations) override {
    Outbox& outbox = outboxes_[lane];
    const std::size_t count = std::min(operations.size(), outbox.room());
    for (std::size_t index = 0; index < count; ++index) {
      const Operation& operation = operations[index];
      auto& entry = outbox.entry(outbox.posted);
      // The efa provider replays a write that has waited for its handshake with the same flags, and
      // would never ring the doorbell.
      const bool more_follow = operation.kind == Operation::Kind::packet && index + 1 < count &&
                               (index + 1) % kLongestBatch != 0;
      const Result<bool> taken = start(lane, operation, &entry.context, more_follow);
      FRAMEWIRE_TRY(taken);
      outbox.refused = !*taken;
      if (outbox.refused) return index;  // A refusal also ends the batch.
      entry.state.pending = true;
      ++outbox.posted;
      link().note_posted();
      link().pacer().note_cargo(lane, operation.kind == Operation::Kind::write,
                                operation.total_bytes);
    }
    return count;
  }

  Result<void> poll() override {
    FRAMEWIRE_TRY(reap(Lane::express));
    return reap(Lane::bulk);
  }

  [[nodiscard]] std::uint64_t finished(Lane lane) const override {
    return outboxes_[lane].finished;
  }

  Instant next_poll(Instant now) override {
    return link().next_poll(now, std::ranges::any_of(outboxes_, &Outbox::waiting));
  }

 private:
  Result<bool> start(Lane lane, const Operation& operation, fi_context2* context,
                     bool more_follow) {
    std::array<iovec, kMaxSources> buffers{};
    std::array<void*, kMaxSources> descriptors{};
    const std::size_t count = operation.sources.size();
    for (std::size_t index = 0; index < count; ++index) {
      const Source& source = operation.sources[index];
      buffers.at(index) = {const_cast<std::byte*>(source.bytes.data()), source.bytes.size()};
      descriptors[index] = Link::descriptor_of(source.registration);
    }
    const bool is_write = operation.kind == Operation::Kind::write;
    const Transfer transfer{.buffers = std::span(buffers).first(count),
                            .descriptors = std::span(descriptors).first(count),
                            .context = context,
                            .immediate = link().peer_token() ^ (is_write ? operation.tag : 0),
                            .more_follow = more_follow};
    Endpoint& endpoint = link().endpoint(lane);
    return is_write ? endpoint.write(transfer, operation.target.address, operation.target.key)
                    : endpoint.send(transfer);
  }

  Result<void> reap(Lane lane) {
    Outbox& outbox = outboxes_[lane];
    const Result<std::span<const Completion>> batch = link().read_completions(lane);
    FRAMEWIRE_TRY(batch);
    for (const Completion& completion : *batch) {
      auto* const entry = outbox.contexts.find(completion.op_context);
      if (entry == nullptr || !std::exchange(entry->state.pending, false)) {
        return fail(Errc::io, "{} completed an operation that was never posted", describe());
      }
    }
    while (outbox.finished < outbox.posted && !outbox.entry(outbox.finished).state.pending) {
      ++outbox.finished;
    }
    return {};
  }

  PerLane<Outbox> outboxes_;
};

}  // namespace

std::unique_ptr<SendPath> make_send_path(std::unique_ptr<Link> link) {
  return std::make_unique<FabricSendPath>(std::move(link));
}

}  // namespace framewire::detail::fabric
