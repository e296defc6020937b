#pragma once

#include "net/network.hpp"
#include "simulation/world.hpp"

namespace framewire::simulation {

class SimulatedListener;

/// Who listens at which port.
using Ports = std::map<std::uint16_t, SimulatedListener*>;

/// Control channels that behave like TCP: in order, in pieces, held up by a cut, and closed by the
/// kernel when their program is killed.
std::unique_ptr<detail::Network> make_network(World& world, Ports& ports,
                                              std::shared_ptr<const Life> life);

}  // namespace framewire::simulation
