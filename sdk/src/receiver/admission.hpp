#pragma once

#include <optional>

#include "connection/inflow.hpp"
#include "receiver/budget.hpp"
#include "receiver/inbound_stream.hpp"

namespace framewire::detail {

/// The sender that an admission belongs to.
class AdmissionOwner {
 public:
  [[nodiscard]] virtual const ReceiverOptions& options() const = 0;
  /// The sender's own, then the receiver's.
  [[nodiscard]] virtual std::array<const Budget*, 2> budgets() const = 0;
  [[nodiscard]] virtual Instant now() const = 0;
  virtual void on_refused(const StreamInfo& stream, const Error& reason) = 0;
  virtual void on_ended(std::uint64_t stream) = 0;

 protected:
  ~AdmissionOwner() = default;
};

/// Decides whether an offered stream is taken and with how much memory, then leads its payloads in.
class Admission final : public Inflow {
 public:
  Admission(AdmissionOwner& owner, std::shared_ptr<InboundStream> stream, StreamRef info,
            const StreamOffer& offer);

  Result<Slots> admit(std::uint64_t list_bytes) override;
  Verdict deliver(Arrival arrival, DropReason skipped) override;
  Verdict lose(std::uint64_t sequence, DropReason reason, DropReason skipped) override {
    return stream_->lose(sequence, reason, skipped);
  }
  void show(Slice slice, DropReason skipped) override {
    if (intake_->slices) stream_->show(version_, std::move(slice), skipped);
  }
  void count_copy(std::uint64_t bytes) override { stream_->count_copy(bytes); }
  void end(std::uint64_t next_sequence, DropReason skipped) override;

 private:
  Result<void> ask_application();
  Result<Slots> make_slots(std::uint64_t list_bytes);
  [[nodiscard]] Result<std::uint32_t> choose_depth(std::uint64_t slot_bytes) const;
  [[nodiscard]] Result<std::shared_ptr<BlockPool>> make_pool(BlockShape shape,
                                                             std::uint32_t depth) const;

  AdmissionOwner& owner_;
  std::shared_ptr<InboundStream> stream_;
  InboundStream::Version version_;
  std::uint64_t number_;
  std::uint64_t first_sequence_;
  bool drop_late_;
  std::optional<Error> unreadable_;
  std::optional<StreamIntake> intake_;
  std::array<std::optional<Charge>, 2> active_;
};

}  // namespace framewire::detail
