#pragma once

#include <array>
#include <map>

#include "simulation/program.hpp"
#include "simulation/relay.hpp"

namespace framewire::simulation {

/// A camera, two relays and a viewer. The first three are closed, killed, frozen and replaced, and
/// the wires cut, as one seed says. It throws if the viewer's accounts do not add up.
class Chain {
 public:
  explicit Chain(std::uint64_t seed);

  /// Prints the faults, and what the viewer is told.
  void narrate() { narrates_ = true; }
  /// Returns how many payloads arrived.
  std::uint64_t run();

 private:
  static constexpr std::size_t kHops = 3;

  /// The camera, or a relay.
  struct Stage {
    Stage(World& world, Ports& ports, Fabric& fabric) : program(world, ports, fabric) {}

    Program program;
    std::optional<Sender> sender;
    std::optional<Stream> stream;
    std::uint64_t next_sequence = 0;
    std::optional<Relay> relay;
  };

  /// What the viewer has been told of one stream of a camera, in one of its sources.
  struct Account {
    Lineage lineage;
    std::uint64_t delivered = 0;
    std::uint64_t missing = 0;
    bool is_discontinuous = false;

    [[nodiscard]] std::uint64_t next() const {
      return lineage.first_sequence + delivered + missing;
    }
  };

  void start(std::size_t hop);
  void shoot(Stage& camera);
  void cause_fault();
  void restart(std::size_t hop, bool killed);
  void replace_frozen(std::size_t hop);
  void end_zombies();
  void heal();

  void pass(Duration span);
  void watch(const StreamEvent& event);
  void watch(const Arrival& arrival);
  void watch(const Gap& gap);
  void watch(const auto& /*other*/) {}
  void say(std::string_view what) const;

  World world_;
  Ports ports_;
  Fabric fabric_;
  std::array<SlowReceiver, kHops> manners_{};
  bool narrates_ = false;

  std::array<std::unique_ptr<Stage>, kHops> stages_;
  /// Stages that were replaced while they were frozen, and may wake.
  std::array<std::unique_ptr<Stage>, kHops> zombies_;
  Program viewing_;
  Receiver viewer_;
  std::map<SourceId, std::shared_ptr<Account>> by_source_;
  std::map<StreamId, std::shared_ptr<Account>> by_stream_;
  std::uint64_t arrivals_ = 0;
};

}  // namespace framewire::simulation
