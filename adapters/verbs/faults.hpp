#pragma once

#include <rdma/rdma_cma.h>

#include "adapters/verbs/device.hpp"
#include "adapters/verbs/port.hpp"

// What a device and rdma_cm report, in words that an operator can act on.

namespace framewire::detail::verbs {

/// Why a work request between `local` and `peer` failed.
Error completion_error(const Verbs& verbs, const ibv_wc& completion, const LocalPort& local,
                       const Gid& peer);

/// An error if the port is no longer active, or has lost the GID or LID that the peer was told.
Result<void> require_unchanged(const Device& device, const LocalPort& local);

/// An error if the event ends a connection through `local`.
Result<void> judge_device_event(const Device& device, const DeviceEvent& event,
                                const LocalPort& local);

/// An error if the event ends a connection, or the attempt to make one.
Result<void> judge_cm_event(rdma_cm_event_type type, int status, const Gid& peer);

}  // namespace framewire::detail::verbs
