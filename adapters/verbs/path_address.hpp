#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "adapter/data_path.hpp"
#include "adapters/verbs/port.hpp"

namespace framewire::detail::verbs {

/// Queue pair numbers and packet sequence numbers have 24 bits.
inline constexpr std::uint32_t kMax24Bits = 0xffffff;

struct LaneAddress {
  std::uint32_t queue_pair = 0;
  std::uint32_t first_sequence = 0;

  friend bool operator==(const LaneAddress&, const LaneAddress&) = default;
};

/// What one end tells the other through the probe.
struct PathAddress {
  Fabric fabric = Fabric::roce_v2;
  bool needs_global_route = true;
  std::uint16_t mtu_bytes = 0;
  std::uint16_t lid = 0;
  Gid gid{};
  PerLane<LaneAddress> lanes{};
  /// Where it listens with rdma_cm; port 0 if it does not.
  Gid cm_ip{};
  std::uint16_t cm_port = 0;
  /// Random. Whoever calls through rdma_cm shows it, and so proves to be the probe's peer.
  std::uint64_t token = 0;

  template <typename Codec, typename Self>
  static void fields(Codec& codec, Self& self) {
    codec(self.fabric, self.needs_global_route, self.mtu_bytes, self.lid, self.gid.bytes);
    for (auto& lane : self.lanes) codec(lane.queue_pair, lane.first_sequence);
    codec(self.cm_ip.bytes, self.cm_port, self.token);
  }

  /// Later versions may append fields, so decode() ignores what follows.
  [[nodiscard]] std::vector<std::byte> encode() const;
  static Result<PathAddress> decode(std::span<const std::byte> bytes);

  friend bool operator==(const PathAddress&, const PathAddress&) = default;
};

/// The private data of an rdma_cm request, and of its answer.
struct Greeting {
  std::uint64_t token = 0;  ///< Of the end that it is sent to.
  Lane lane = Lane::bulk;

  template <typename Codec, typename Self>
  static void fields(Codec& codec, Self& self) {
    codec(self.token, self.lane);
  }

  [[nodiscard]] std::vector<std::byte> encode() const;
  /// Ignores the padding that rdma_cm adds.
  static Result<Greeting> decode(std::span<const std::byte> bytes);
};

}  // namespace framewire::detail::verbs
