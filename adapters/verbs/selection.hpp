#pragma once

#include <optional>
#include <span>

#include "adapters/verbs/options.hpp"
#include "adapters/verbs/port.hpp"
#include "framewire/result.hpp"

namespace framewire::detail::verbs {

/// Picks the port and GID for a connection whose control channel has the address `local`.
///
/// Among those that `choice` allows, the one with that address wins, RoCE v2 before v1. If none
/// has it, that is an error, unless `choice` names a device or there is no address to go by: then
/// the most widely routable GID of an active port wins.
Result<LocalPort> select_port(std::span<const Port> ports, const PortChoice& choice,
                              const std::optional<Gid>& local);

/// Why a port carries no traffic, with the remedy. Succeeds if it is active.
Result<void> require_active(const Port& port);

}  // namespace framewire::detail::verbs
