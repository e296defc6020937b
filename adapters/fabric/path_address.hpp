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

  static void fields(auto& io, auto& m) {
    io(m.library_version, m.token, m.carriage, m.writes_use_receives, m.kind, m.names[Lane::bulk],
       m.names[Lane::express]);
  }

  [[nodiscard]] std::vector<std::byte> encode() const;
  static Result<PathAddress> decode(std::span<const std::byte> bytes);

  /// Fails, with the remedy, if the two ends could not understand each other.
  Result<void> check_compatible(const PathAddress& peer) const;
};

}  // namespace framewire::detail::fabric
