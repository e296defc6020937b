#pragma once

#include <string>
#include <vector>

#include "adapters/verbs/port_finder.hpp"

namespace framewire::detail::verbs {

/// An error if this process cannot pin even one pool of HD frames.
Result<void> require_room_for_video(const Device& device);

/// Adds a line to `details` for each library, port and GID, and says why the adapter cannot be
/// used, if so.
Result<void> examine_host(Libraries& libraries, PortFinder& finder,
                          std::vector<std::string>& details);

}  // namespace framewire::detail::verbs
