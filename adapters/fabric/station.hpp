#pragma once

#include <memory>
#include <span>

#include "adapter/data_path.hpp"
#include "adapters/fabric/endpoint.hpp"

namespace framewire::detail::fabric {

/// All that libfabric holds for one end of a path.
struct Station {
  std::shared_ptr<const Library> library;
  std::unique_ptr<Domain> domain;
  PerLane<std::unique_ptr<Endpoint>> endpoints;
};

// Within one process, an endpoint of the shm provider uses its peer's own mapping, which the peer
// unmaps as it closes. So there each end keeps the other's station open until both have ended.

/// Lets a peer in this process find a station of the shm provider.
void announce_in_process(const std::shared_ptr<Station>& station);

/// The station with an endpoint of this name; null if the name is from another process.
Result<std::shared_ptr<Station>> find_in_process(std::span<const std::byte> name,
                                                 const Station& own);

}  // namespace framewire::detail::fabric
