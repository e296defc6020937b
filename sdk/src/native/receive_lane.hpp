#pragma once

#include <optional>
#include <vector>

#include "adapter/registrations.hpp"
#include "native/packet_pool.hpp"
#include "native/terms.hpp"

namespace framewire::detail {

/// A packet whose turn has come: every earlier operation of its lane has landed.
struct LandedPacket {
  std::uint64_t number = 0;
  probe::Packet packet;
  const BlockRef* buffer = nullptr;  ///< share() it to keep the packet's bytes.
};

/// Keeps one lane's receives posted, and puts what lands back into the order in which it was sent.
class ReceiveLane : Pinned {
 public:
  ReceiveLane(ReceivePath& path, Registrations& registrations, PacketPool& packets,
              const Terms& terms, Lane lane);

  void on_packet(std::uint32_t cookie, std::size_t bytes);
  void on_write(std::uint32_t tag);

  /// The next packet in order, valid until repost(). An error means a damaged one.
  Result<std::optional<LandedPacket>> next();

  /// Posts the receives that are free, with new buffers for those that were kept.
  Result<void> repost();
  /// Whether repost() got through them all, and did not stop at memory that is being pinned.
  [[nodiscard]] bool is_posted() const noexcept { return unposted_.empty(); }
  /// Whether something that has landed waits for an earlier operation.
  [[nodiscard]] bool is_overtaken() const noexcept { return filed_ != next_; }

  /// The credit to send: once a quarter of the window is due, or if `eager` once any is.
  std::optional<probe::Credit> take_credit(bool eager);

  /// Operations that were ignored for a number that was out of the window, or used before.
  [[nodiscard]] std::uint64_t strays() const noexcept { return strays_; }
  [[nodiscard]] std::uint64_t damaged() const noexcept { return damaged_; }

 private:
  struct Landed {
    std::optional<std::uint32_t> cookie;  // None for a write.
    std::size_t bytes = 0;
  };

  /// False for what is left of an earlier connection, or has landed already.
  bool file(std::uint32_t wire_number, Landed landed);
  [[nodiscard]] Result<probe::Packet> read(std::uint64_t number, std::span<std::byte> bytes);

  ReceivePath& path_;
  Registrations& registrations_;
  PacketPool& packets_;
  const Terms& terms_;
  const Lane lane_;

  std::vector<BlockRef> buffers_;        // By cookie.
  std::vector<std::uint32_t> unposted_;  // Cookies.
  std::vector<std::optional<Landed>> window_;
  std::uint64_t filed_ = 0;
  std::uint64_t next_ = 0;
  std::uint64_t credited_ = 0;
  std::uint64_t strays_ = 0;
  std::uint64_t damaged_ = 0;
};

}  // namespace framewire::detail
