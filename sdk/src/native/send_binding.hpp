#pragma once

#include <optional>
#include <vector>

#include "base/ring.hpp"
#include "native/control_channel.hpp"
#include "native/transmission.hpp"

namespace framewire::detail {

/// What the bindings of one connection share.
struct SendBindingContext {
  ControlChannel& control;
  PathHandle& path;
  const Terms& terms;
  Capabilities capabilities;
};

/// One stream in one format on one connection, at the sender: it spends the receiver's grants on
/// the queue's parcels, and keeps their blocks until nothing can read them.
class SendBinding : Pinned {
 public:
  SendBinding(const SendBindingContext& common, SendLane& lane, SendQueue& queue,
              std::uint64_t number);
  /// Retires the blocks that the kernel, a device or the peer may still read.
  ~SendBinding();

  void announce(std::uint64_t first_sequence);
  /// Registers the stream's pool, so that streaming does not have to.
  Result<void> register_pool();
  void withdraw(bool stream_ended);

  Result<void> on_accept(const probe::Accept& accept);
  Result<void> on_decline(probe::Decline& decline);
  Result<void> on_grant(const probe::Grant& grant);
  Result<void> on_ack(const probe::Ack& ack);

  /// Goes on with the current payload, or starts the next.
  Result<Halt> pump(Instant now);

  /// Whether the newest payload takes microseconds to send.
  [[nodiscard]] bool has_light_work() const;

  /// Lets go of the payloads that are both acknowledged and finished. Says whether any of the
  /// acknowledged ones are left.
  bool release_finished();

  /// Whether the stream has moved on to another format, and all of this one is through.
  [[nodiscard]] bool is_superseded() const;

  [[nodiscard]] std::uint64_t number() const noexcept { return number_; }
  [[nodiscard]] SendQueue& queue() const noexcept { return queue_; }

 private:
  struct Flight {
    BlockRef block;
    std::uint64_t sequence = 0;
    std::optional<std::uint64_t> end_operation;  // Set once all of it is in the lane.
  };

  struct Slot {
    bool granted = false;
    probe::Place place;
    BlockRef referenced;  // Read in place by the receiver, until it grants the slot again.
  };

  Result<bool> start_next(Instant now);
  [[nodiscard]] bool should_place(const Parcel& parcel) const;
  /// The parcel's block, or a copy of it, in memory that the receiver can map. Null if neither
  /// is to be had.
  Result<BlockRef> shareable_block(const Parcel& parcel);

  const SendBindingContext& common_;
  SendLane& lane_;
  SendQueue& queue_;
  const std::uint64_t number_;
  const std::shared_ptr<const Revision> revision_;

  bool answered_ = false;
  probe::Accept accept_;
  std::vector<Slot> slots_;
  std::vector<std::uint16_t> granted_;  // The latest comes first into use: it is still in a cache.
  std::shared_ptr<BlockPool> shared_copies_;

  Ring<Flight> flights_;
  std::size_t acknowledged_ = 0;  // How many of the first flights are.
  std::optional<Transmission> current_;
};

}  // namespace framewire::detail
