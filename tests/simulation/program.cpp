#include "simulation/program.hpp"

#include <algorithm>

#include "engine/engine_core.hpp"
#include "support/must.hpp"

namespace framewire::simulation {
namespace {

Engine simulated_engine(World& world, Ports& ports, Fabric& fabric, std::shared_ptr<Life> life,
                        EngineOptions options) {
  detail::Platform platform{{}, make_network(world, ports, std::move(life)), &world.now()};
  platform.adapters.push_back(make_adapter(world, fabric));
  platform.background = [&world, &fabric](std::function<void()> task) {
    world.after(world.up_to(fabric.slowest_call), std::move(task));
  };
  return detail::EngineAccess::wrap(
      test::must(detail::EngineCore::create(std::move(options), std::move(platform))));
}

}  // namespace

Program::Program(World& world, Ports& ports, Fabric& fabric, EngineOptions options)
    : world_(world),
      engine_(simulated_engine(world, ports, fabric, life_, std::move(options))),
      loop_(detail::EngineAccess::core(engine_)->next_loop()) {
  thaw();
}

bool Program::is_frozen() const { return std::ranges::count(world_.loops, &loop_) == 0; }

}  // namespace framewire::simulation
