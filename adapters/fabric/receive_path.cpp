#include <utility>

#include "adapters/fabric/context_table.hpp"
#include "adapters/fabric/link.hpp"
#include "base/errors.hpp"
#include "base/ring.hpp"

namespace framewire::detail::fabric {
namespace {

/// One lane's receives. An entry is spare, or waits for room in the provider, or is posted.
struct Inbox {
  struct Offer {
    std::span<std::byte> buffer;
    void* descriptor = nullptr;
    std::uint32_t cookie = 0;
    bool posted = false;
  };
  using Entry = ContextTable<Offer>::Entry;

  ContextTable<Offer> contexts;
  Ring<Entry*> spare;
  Ring<Entry*> waiting;
};

class FabricReceivePath final : public LinkedPath<ReceivePath> {
 public:
  explicit FabricReceivePath(std::unique_ptr<Link> opened) : LinkedPath(std::move(opened)) {
    const std::size_t window = link().capabilities().window;
    for (Inbox& inbox : inboxes_) {
      inbox.contexts.resize(window);
      inbox.waiting.reserve(window);
      for (std::size_t index = 0; index < window; ++index) inbox.spare.push(&inbox.contexts[index]);
    }
  }

  Result<void> post_receive(Lane lane, std::span<std::byte> buffer,
                            const Registration& registration, std::uint32_t cookie) override {
    Inbox& inbox = inboxes_[lane];
    if (inbox.spare.empty()) {
      return fail(Errc::limit_exceeded, "a lane takes only {} receives", inbox.contexts.size());
    }
    Inbox::Entry* const entry = inbox.spare.pop();
    entry->state = {buffer, Link::descriptor_of(&registration), cookie};
    inbox.waiting.push(entry);
    return post_waiting(lane);
  }

  Result<void> poll(ReceiveHandler& handler) override {
    for (const Lane lane : {Lane::express, Lane::bulk}) {
      FRAMEWIRE_TRY(post_waiting(lane));
      const Result<std::span<const Completion>> batch = link().read_completions(lane);
      FRAMEWIRE_TRY(batch);
      for (const Completion& completion : *batch) {
        // FI_REMOTE_WRITE is the one flag that every provider sets for a write, and for that alone.
        const bool is_write = (completion.flags & FI_REMOTE_WRITE) != 0;
        link().pacer().note_cargo(lane, is_write, completion.len);
        FRAMEWIRE_TRY(is_write ? land_write(lane, completion, handler)
                               : land_packet(lane, completion, handler));
      }
    }
    return {};
  }

  void expect_more() override { link().pacer().note_unfinished_frame(); }

  Instant next_poll(Instant now) override { return link().next_poll(now, true); }

 private:
  Result<void> land_write(Lane lane, const Completion& completion, ReceiveHandler& handler) {
    if (link().address().writes_use_receives) {
      const Result<Inbox::Entry*> used = take_posted(lane, completion);
      FRAMEWIRE_TRY(used);
      FRAMEWIRE_TRY(post_again(lane, *used));
    }
    if (const auto tag = unmarked_immediate(completion)) handler.on_write(lane, *tag);
    return {};
  }

  Result<void> land_packet(Lane lane, const Completion& completion, ReceiveHandler& handler) {
    const Result<Inbox::Entry*> entry = take_posted(lane, completion);
    FRAMEWIRE_TRY(entry);
    const Inbox::Offer& offer = (*entry)->state;
    if (completion.len == kTagPacketBytes && !link().writes_carry_immediates()) {
      FRAMEWIRE_TRY(post_again(lane, *entry));
      link().pacer().note_cargo(lane, true, 0);
      if (const auto tag = unmarked_immediate(completion)) handler.on_write(lane, *tag);
      return {};
    }
    // An endpoint takes packets from anybody, such as the peer of an earlier one with its name.
    if (unmarked_immediate(completion) != 0U) return post_again(lane, *entry);
    if (completion.len > offer.buffer.size()) {
      return fail(Errc::malformed, "the peer sent {} bytes into a receive of {}", completion.len,
                  offer.buffer.size());
    }
    inboxes_[lane].spare.push(*entry);
    handler.on_packet(lane, offer.cookie, completion.len);
    return {};
  }

  /// The immediate with our token taken off. Without its flag, some providers leave an old value.
  [[nodiscard]] std::optional<std::uint32_t> unmarked_immediate(
      const Completion& completion) const {
    if ((completion.flags & FI_REMOTE_CQ_DATA) == 0) return std::nullopt;
    return static_cast<std::uint32_t>(completion.data) ^ link().address().token;
  }

  Result<Inbox::Entry*> take_posted(Lane lane, const Completion& completion) {
    Inbox::Entry* const entry = inboxes_[lane].contexts.find(completion.op_context);
    if (entry != nullptr && std::exchange(entry->state.posted, false)) return entry;
    return fail(Errc::io, "{} completed a receive that was never posted", describe());
  }

  Result<void> post_again(Lane lane, Inbox::Entry* entry) {
    inboxes_[lane].waiting.push(entry);
    return post_waiting(lane);
  }

  Result<void> post_waiting(Lane lane) {
    Ring<Inbox::Entry*>& waiting = inboxes_[lane].waiting;
    while (!waiting.empty()) {
      Inbox::Entry& entry = *waiting.front();
      const Result<bool> taken =
          link().endpoint(lane).receive(entry.state.buffer, entry.state.descriptor, &entry.context);
      FRAMEWIRE_TRY(taken);
      if (!*taken) break;
      entry.state.posted = true;
      waiting.pop();
    }
    return {};
  }

  PerLane<Inbox> inboxes_;
};

}  // namespace

std::unique_ptr<ReceivePath> make_receive_path(std::unique_ptr<Link> link) {
  return std::make_unique<FabricReceivePath>(std::move(link));
}

}  // namespace framewire::detail::fabric
