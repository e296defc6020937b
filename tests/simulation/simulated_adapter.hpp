#pragma once

#include "adapter/adapter.hpp"
#include "simulation/world.hpp"

namespace framewire::simulation {

class SimulatedSender;
class SimulatedReceiver;

/// A copy of a packet that outlives its connection.
struct Straggler {
  detail::Lane lane{};
  std::vector<std::byte> bytes;
};

/// A device that reads and writes memory by itself, late and in any order, like EFA's.
struct Fabric {
  detail::Capabilities capabilities;
  Duration jitter{};
  /// One in this many operations is lost, and sent again much later. 0 for none.
  std::uint64_t loss = 0;

  /// Unless 0, opening, pinning and closing are done in the background, up to this much later.
  Duration slowest_call{};

  /// A fault that no adapter may have, for showing that the checks catch what comes of it.
  bool reports_writes_early = false;

  /// The ends that are up, by their addresses.
  std::map<std::uint64_t, SimulatedSender*> senders{};
  std::map<std::uint64_t, SimulatedReceiver*> receivers{};
  std::uint64_t last_address = 0;
  /// From the last connection that ended. Each turns up at some later one.
  std::vector<Straggler> stragglers{};

  /// Makes one sender's path report an error.
  void break_a_path(World& world);
};

/// sim://
std::unique_ptr<detail::Adapter> make_adapter(World& world, Fabric& fabric);

}  // namespace framewire::simulation
