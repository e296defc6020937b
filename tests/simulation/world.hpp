#pragma once

#include <array>
#include <functional>
#include <map>
#include <memory>
#include <random>
#include <vector>

#include "io/loop.hpp"

namespace framewire::simulation {

using namespace std::chrono_literals;

/// The virtual clock, the one source of chance, and the wires between the hosts.
class World {
 public:
  struct Wire {
    Duration delay = 100us;
    bool cut = false;
    std::vector<std::function<void()>> held;  ///< What waits for the cut to end.
  };

  explicit World(std::uint64_t seed) : random_(seed) {}

  [[nodiscard]] const Instant& now() const { return now_; }

  std::uint64_t below(std::uint64_t bound) { return random_() % bound; }
  bool one_in(std::uint64_t times) { return below(times) == 0; }
  Duration up_to(Duration most) { return Duration(below(most.count() + 1)); }

  /// The wire that serves a port.
  Wire& wire(std::uint16_t port) { return wires_.at(port % wires_.size()); }
  void mend(std::uint16_t port);

  /// Runs `arrive` after the wire's delay and `extra`, or after that once a cut has been mended.
  /// Those with the same `extra` keep their order.
  void carry(std::uint16_t port, Duration extra, std::function<void()> arrive);

  void after(Duration span, std::function<void()> act) {
    agenda_.emplace(now_ + span, std::move(act));
  }

  /// Runs the loops and the wires for this long, and `observe` after every step.
  void run(Duration span, const std::function<void()>& observe);

  std::vector<detail::Loop*> loops;

 private:
  Instant now_{1h};
  std::mt19937_64 random_;
  std::multimap<Instant, std::function<void()>> agenda_;
  std::array<Wire, 3> wires_;
};

/// One run of a program. When it is killed, it says nothing more.
struct Life {
  bool killed = false;
};

}  // namespace framewire::simulation
