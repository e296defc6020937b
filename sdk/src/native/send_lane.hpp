#pragma once

#include <vector>

#include "adapter/path_handle.hpp"
#include "connection/send_queue.hpp"
#include "memory/block_pool.hpp"
#include "memory/segment_reader.hpp"
#include "native/terms.hpp"

namespace framewire::detail {

/// The unsent part of a payload.
struct Cargo {
  SendQueue& queue;
  const Block& block;
  SegmentReader& reader;
  std::uint64_t bytes;  ///< How much of it is to go now.
};

/// Turns packets and writes into the numbered operations of one lane, and keeps no more than the
/// window on their way. Bytes go from where they lie if the path can reach them, and are copied
/// into registered memory otherwise.
class SendLane : Pinned {
 public:
  SendLane(SendPath& path, Registrations& registrations, const Terms& terms, Lane lane);

  Result<void> start();
  /// Whether its own memory is registered, so that packets can be added.
  Result<bool> poll_ready();
  /// Whether the payload's memory is registered, as far as it can be. If not, that has begun.
  Result<bool> pin(const Block& block, const SendQueue& queue);
  /// For the end of the connection, when operations may still be reading it.
  void leave_memory_to(PathHandle& path) const;

  /// Whether a write and a packet can be added now.
  [[nodiscard]] bool has_room() const noexcept;
  /// Whether to start on another payload now.
  [[nodiscard]] bool wants_payload() const noexcept;
  [[nodiscard]] std::uint64_t data_capacity_bytes(const probe::PacketHeader& header) const;

  void add_packet(const probe::PacketHeader& header);
  /// With all of the cargo, which fits data_capacity_bytes().
  Result<void> add_packet(const probe::PacketHeader& header, const Cargo& cargo);

  struct Written {
    std::uint64_t bytes = 0;  ///< 0 while no staging buffer is to be had.
    std::optional<probe::Seal> seal;
  };
  /// One write, with as much of the cargo as suits it.
  Result<Written> add_write(RemoteAddress target, const Cargo& whole);
  void add_probe_write(RemoteAddress target);

  /// Posts what has been added, and frees what has finished.
  Result<void> flush();
  Result<void> on_credit(std::uint64_t landed);

  /// Fails when the oldest operation has been on its way for too long.
  [[nodiscard]] Result<void> check_progress(Instant now, Duration timeout);

  [[nodiscard]] std::uint64_t added() const noexcept { return added_; }
  [[nodiscard]] std::uint64_t finished() const noexcept { return finished_; }
  [[nodiscard]] bool is_idle() const noexcept { return oldest() == added_; }

 private:
  /// What an operation refers to, until it has finished.
  struct Holdings {
    std::vector<Source> sources;
    BlockRef staging;
    std::vector<std::shared_ptr<Region>> user_regions;
  };

  [[nodiscard]] std::uint64_t oldest() const noexcept { return std::min(finished_, landed_); }
  Holdings& next_holdings() { return holdings_[added_ % terms_.window]; }
  [[nodiscard]] std::span<std::byte> next_packet_memory() const;
  std::size_t write_header(const probe::PacketHeader& header);
  void finish_packet(std::size_t bytes);
  void add(Operation operation);

  /// Appends sources for the first bytes of the cargo, as far as the path can take them from where
  /// they lie, and returns how many that is.
  Result<std::uint64_t> gather(const Cargo& cargo, SegmentReader& reader, std::size_t most_sources);
  Result<Written> add_staged_write(RemoteAddress target, const Cargo& cargo);

  SendPath& path_;
  Registrations& registrations_;
  const Terms& terms_;
  const Lane lane_;
  const Capabilities capabilities_;
  Sealer* const sealer_;

  std::shared_ptr<Region> packets_;  // A packet's worth for each place in the window.
  const Registration* packets_registration_ = nullptr;
  std::shared_ptr<BlockPool> staging_;  // Made when it is first needed.
  std::vector<Operation> operations_;
  std::vector<Holdings> holdings_;

  // Operations, counted from the first.
  std::uint64_t added_ = 0;
  std::uint64_t posted_ = 0;
  std::uint64_t finished_ = 0;
  std::uint64_t landed_ = 0;
  std::uint64_t unfinished_bytes_ = 0;

  std::uint64_t watched_ = 0;  // The oldest operation, and since when it has been that.
  std::optional<Instant> watched_since_;
};

}  // namespace framewire::detail
