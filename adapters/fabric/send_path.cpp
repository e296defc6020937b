#include <algorithm>
#include <utility>

#include "adapters/fabric/context_table.hpp"
#include "adapters/fabric/link.hpp"
#include "base/errors.hpp"
#include "base/ring.hpp"

namespace framewire::detail::fabric {
namespace {

// With FI_MORE the device hears of a batch only at its end, so a long one is cut into several.
constexpr std::size_t kLongestBatch = 16;

/// One lane's operations. Number N has context N modulo the window, until it counts as finished.
struct Outbox {
  struct Flight {
    bool pending = false;
    bool is_write = false;
    /// Set while a write's tag has yet to be sent. Any registered byte will do as that packet.
    std::optional<std::uint32_t> tag{};
    Source first_source{};
  };
  using Entry = ContextTable<Flight>::Entry;

  ContextTable<Flight> contexts;
  Ring<Entry*> unannounced;  ///< Writes that have landed without their tags.
  std::uint64_t posted = 0;
  std::uint64_t unfinished_writes = 0;
  std::uint64_t finished = 0;
  bool refused = false;  ///< The provider had no room for the last operation offered.

  auto& entry(std::uint64_t number) noexcept { return contexts[number % contexts.size()]; }
  [[nodiscard]] std::size_t room() const noexcept { return contexts.size() - (posted - finished); }
  [[nodiscard]] bool waiting() const noexcept { return refused || posted != finished; }
};

class FabricSendPath final : public LinkedPath<SendPath> {
 public:
  explicit FabricSendPath(std::unique_ptr<Link> opened) : LinkedPath(std::move(opened)) {
    for (Outbox& outbox : outboxes_) {
      outbox.contexts.resize(link().capabilities().window);
      outbox.unannounced.reserve(outbox.contexts.size());
    }
  }

  Result<std::size_t> post(Lane lane, std::span<const Operation> operations) override {
    Outbox& outbox = outboxes_[lane];
    const std::size_t count = std::min(operations.size(), outbox.room());
    for (std::size_t index = 0; index < count; ++index) {
      const Operation& operation = operations[index];
      auto& entry = outbox.entry(outbox.posted);
      const bool is_write = operation.kind == Operation::Kind::write;
      const bool is_announced = is_write && !link().writes_carry_immediates();
      std::optional immediate = link().peer_token() ^ (is_write ? operation.tag : 0);
      entry.state = {.is_write = is_write, .first_source = operation.sources.front()};
      if (is_announced) std::swap(entry.state.tag, immediate);
      const Result<bool> taken =
          start(lane, operation,
                {.buffers = {},
                 .descriptors = {},
                 .context = &entry.context,
                 .immediate = immediate,
                 .more_follow = index + 1 < count && (index + 1) % kLongestBatch != 0,
                 .placed = is_announced});
      FRAMEWIRE_TRY(taken);
      outbox.refused = !*taken;
      if (outbox.refused) return index;  // A refusal also ends the batch.
      entry.state.pending = true;
      ++outbox.posted;
      outbox.unfinished_writes += is_write ? 1 : 0;
      link().note_posted();
      link().pacer().note_cargo(lane, is_write, operation.total_bytes);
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
    if (outboxes_[Lane::bulk].unfinished_writes != 0) link().pacer().note_unfinished_frame();
    return link().next_poll(now, std::ranges::any_of(outboxes_, &Outbox::waiting));
  }

 private:
  Result<bool> start(Lane lane, const Operation& operation, Transfer transfer) {
    std::array<iovec, kMaxSources> buffers{};
    std::array<void*, kMaxSources> descriptors{};
    const std::size_t count = operation.sources.size();
    for (std::size_t index = 0; index < count; ++index) {
      const Source& source = operation.sources[index];
      buffers.at(index) = {const_cast<std::byte*>(source.bytes.data()), source.bytes.size()};
      descriptors[index] = Link::descriptor_of(source.registration);
    }
    transfer.buffers = std::span(buffers).first(count);
    transfer.descriptors = std::span(descriptors).first(count);
    Endpoint& endpoint = link().endpoint(lane);
    return operation.kind == Operation::Kind::write
               ? endpoint.write(transfer, operation.target.address, operation.target.key)
               : endpoint.send(transfer);
  }

  Result<void> reap(Lane lane) {
    Outbox& outbox = outboxes_[lane];
    const Result<std::span<const Completion>> batch = link().read_completions(lane);
    FRAMEWIRE_TRY(batch);
    for (const Completion& completion : *batch) {
      auto* const entry = outbox.contexts.find(completion.op_context);
      if (entry == nullptr || !entry->state.pending) {
        return fail(Errc::io, "{} completed an operation that was never posted", describe());
      }
      if (entry->state.tag) {
        outbox.unannounced.push(entry);
        continue;
      }
      entry->state.pending = false;
      outbox.unfinished_writes -= entry->state.is_write ? 1 : 0;
    }
    while (outbox.finished < outbox.posted && !outbox.entry(outbox.finished).state.pending) {
      ++outbox.finished;
    }
    return announce_writes(lane);
  }

  Result<void> announce_writes(Lane lane) {
    for (Ring<Outbox::Entry*>& writes = outboxes_[lane].unannounced; !writes.empty();
         writes.pop()) {
      Outbox::Entry& entry = *writes.front();
      Source filler = entry.state.first_source;
      filler.bytes = filler.bytes.first(kTagPacketBytes);
      const Result<bool> taken = start(lane, {.sources = {&filler, 1}},
                                       {.buffers = {},
                                        .descriptors = {},
                                        .context = &entry.context,
                                        .immediate = entry.state.tag});
      FRAMEWIRE_TRY(taken);
      if (!*taken) break;
      entry.state.tag.reset();
      link().note_posted();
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
