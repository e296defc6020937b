#pragma once

#include <memory>

#include "framewire/engine.hpp"
#include "simulation/simulated_adapter.hpp"
#include "simulation/simulated_network.hpp"

namespace framewire::simulation {

/// One run of a program: an engine whose loop the world turns, until it is frozen or gone.
class Program : detail::Pinned {
 public:
  Program(World& world, Ports& ports, Fabric& fabric, EngineOptions options = {});
  ~Program() { freeze(); }

  [[nodiscard]] const Engine& engine() const noexcept { return engine_; }

  /// From now on it says nothing, not even as it closes.
  void kill() { life_->killed = true; }
  void freeze() { std::erase(world_.loops, &loop_); }
  void thaw() { world_.loops.push_back(&loop_); }
  [[nodiscard]] bool is_killed() const noexcept { return life_->killed; }
  [[nodiscard]] bool is_frozen() const;

 private:
  World& world_;
  std::shared_ptr<Life> life_ = std::make_shared<Life>();
  Engine engine_;
  detail::Loop& loop_;
};

}  // namespace framewire::simulation
