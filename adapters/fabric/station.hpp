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

// That provider also reads a sender's memory by address, even after the sender has closed and
// reused it. So an end removes its endpoints' files as it shuts down, and the other trusts a
// completion only if the file is still there afterwards.

bool shm_file_exists(std::span<const std::byte> name);
/// It touches only files that are named as the provider names an endpoint's.
void remove_shm_file(std::span<const std::byte> name) noexcept;

}  // namespace framewire::detail::fabric
