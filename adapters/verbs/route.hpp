#pragma once

#include "adapters/verbs/path_address.hpp"
#include "adapters/verbs/queue_pair.hpp"

namespace framewire::detail::verbs {

/// Refuses two ends whose packets could never reach each other, which would otherwise show only as
/// silence.
Result<void> require_same_fabric(const PathAddress& own, const PathAddress& peer);

/// A lane's route from the two addresses alone, without rdma_cm.
Result<Route> direct_route(const LocalPort& local, const PathAddress& own, const PathAddress& peer,
                           Lane lane);

}  // namespace framewire::detail::verbs
