#include "simulation/world.hpp"

#include <stdexcept>

namespace framewire::simulation {

void World::mend(std::uint16_t port) {
  wire(port).cut = false;
  for (const auto& arrive : std::exchange(wire(port).held, {})) arrive();
}

void World::carry(std::uint16_t port, Duration extra, std::function<void()> arrive) {
  agenda_.emplace(now_ + wire(port).delay + extra, [this, port, arrive = std::move(arrive)] {
    if (wire(port).cut) return wire(port).held.push_back(arrive);
    arrive();
  });
}

void World::run(Duration span, const std::function<void()>& observe) {
  constexpr int kMostTurnsInAnInstant = 10000;
  const Instant end = now_ + span;
  for (int turns = 0; turns < kMostTurnsInAnInstant; ++turns) {
    while (!agenda_.empty() && agenda_.begin()->first <= now_) {
      agenda_.extract(agenda_.begin()).mapped()();
    }
    for (detail::Loop* loop : loops) loop->turn();
    observe();
    Instant next = agenda_.empty() ? detail::kNever : agenda_.begin()->first;
    for (const detail::Loop* loop : loops) next = std::min(next, loop->next_due());
    if (next <= now_) continue;
    turns = 0;
    now_ = std::min(next, end);
    if (next > end) return;
  }
  throw std::runtime_error("a loop spins");
}

}  // namespace framewire::simulation
