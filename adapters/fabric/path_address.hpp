#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "adapter/data_path.hpp"
#include "adapters/fabric/abilities.hpp"

namespace framewire::detail::fabric {

/// What one end of a path tells the other through the probe. A reader skips what follows
/// the fields that it knows, which leaves room for more.
struct PathAddress {
  std::uint32_t library_version = 0;
  /// Marks all that is sent to this end, so that it can tell what was meant for an earlier
  /// endpoint with the same name. A packet carries it as its immediate; a write, XORed with its
  /// tag.
  std::uint32_t token = 0;
  Carriage carriage = Carriage::packets;
  bool writes_use_receives = false;
  std::string kind;  ///< The provider, or for efa the fabric.
  PerLane<std::vector<std::byte>> names;
  /// On EFA, the device and the software that decide how it takes the immediate of a write. Empty
  /// for other providers, and from a peer that ends its address before this field.
  std::string efa_stack{};

  static void fields(auto& io, auto& m) {
    io(m.library_version, m.token, m.carriage, m.writes_use_receives, m.kind, m.names[Lane::bulk],
       m.names[Lane::express]);
    io.appended(m.efa_stack);
  }

  [[nodiscard]] std::vector<std::byte> encode() const;
  static Result<PathAddress> decode(std::span<const std::byte> bytes);

  /// Fails, with the remedy, if the two ends could not understand each other.
  Result<void> check_compatible(const PathAddress& peer) const;

  /// Whether a write may carry its tag as an immediate. Two EFA endpoints must agree on whether
  /// that uses up a receive, or the write fails or is emulated. libfabric does not say what it has
  /// chosen, so only like ends are trusted to agree.
  [[nodiscard]] bool shares_immediates_with(const PathAddress& peer) const {
    return peer.efa_stack.empty() ||
           (efa_stack == peer.efa_stack && writes_use_receives == peer.writes_use_receives);
  }
};

}  // namespace framewire::detail::fabric
