#pragma once

#include <list>
#include <vector>

#include "simulation/ledger.hpp"
#include "simulation/program.hpp"

namespace framewire::simulation {

/// A sender and a receiver, both the real thing, whose settings, applications and faults all follow
/// from one seed. It throws at the first promise that is broken.
class Scenario {
 public:
  explicit Scenario(std::uint64_t seed);
  ~Scenario();

  /// Prints the faults, and what both ends log.
  void narrate() { narrates_ = true; }
  Fabric& fabric() { return fabric_; }

  /// Returns how many payloads arrived.
  std::uint64_t run();

 private:
  struct Source {
    std::string name;
    Stream stream;
    std::uint64_t next = 0;
    std::optional<SlicedFrame> sliced{};
    std::uint32_t lines = 0;
  };

  void start(std::optional<Program>& program);
  void stop(std::optional<Program>& program);
  void start_sender();
  void start_receiver();
  void stop_sender(bool killed);
  void stop_receiver(bool killed);
  [[nodiscard]] std::vector<std::string> urls(bool listens) const;

  void act();
  void add_stream();
  Format random_format(bool video);
  void send(Source& source);
  void go_on_slicing(Source& source, bool finish);
  void cause_fault();
  void release_held();
  void recover_and_drain();

  void say(std::string_view who, std::string_view what) const;
  void pass(Duration span);
  void observe();
  void check_times();
  [[nodiscard]] bool is_cut_off();

  World world_;
  Ports ports_;
  Fabric fabric_;
  Ledger ledger_;
  bool redundant_;
  bool sender_listens_;
  bool checksum_;
  bool narrates_ = false;

  std::optional<Program> sending_;
  std::optional<Program> receiving_;
  std::optional<Sender> sender_;
  std::optional<Receiver> receiver_;
  std::list<Source> sources_;
  int streams_made_ = 0;
  std::vector<Arrival> held_;
  std::vector<Slice> held_slices_;
  bool consumer_stalled_ = false;
  Instant last_change_;  // Of the wires or the programs.
};

}  // namespace framewire::simulation
