#pragma once

#include <map>

#include "fabric/checker/ledger.hpp"

namespace framewire::test::checker {

/// The sending half of an endpoint. It reads each buffer late, a fragment at a time, and in an
/// order of its own.
class Initiator {
 public:
  Initiator(Carrier& carrier, Ledger& ledger, std::mt19937& random)
      : carrier_(carrier), ledger_(ledger), random_(random) {}

  /// `header` is that of each fragment, but for its number, size and offset.
  void start(Fragment header, std::span<const iovec> buffers, void* context);
  void transmit(const Faults& faults);
  void on_answer(const Fragment& answer);

 private:
  struct Piece {
    std::uint64_t offset;
    std::span<const std::byte> bytes;
  };
  struct Flight {
    Fragment header;
    void* context;
    std::vector<Piece> unsent;
    unsigned polls_to_wait;
  };

  void finish(std::uint64_t number, int device_code);

  Carrier& carrier_;
  Ledger& ledger_;
  std::mt19937& random_;
  std::map<std::uint64_t, Flight> flights_;
  std::uint64_t started_ = 0;
};

}  // namespace framewire::test::checker
