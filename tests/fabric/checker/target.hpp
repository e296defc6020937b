#pragma once

#include <deque>
#include <map>

#include "fabric/checker/ledger.hpp"

namespace framewire::test::checker {

/// The receiving half of an endpoint.
class Target {
 public:
  Target(Domain& domain, Carrier& carrier, Ledger& ledger, bool writes_use_receives)
      : domain_(domain),
        carrier_(carrier),
        ledger_(ledger),
        writes_use_receives_(writes_use_receives) {}
  ~Target();

  void post(iovec buffer, void* context) { receives_.push_back({buffer, context}); }
  void on_fragment(const Fragment& fragment, std::span<const std::byte> bytes,
                   bool from_known_peer);
  /// Matches arrivals with receives, and answers the initiator.
  void deliver(const Faults& faults);

 private:
  struct Receive {
    iovec buffer;
    void* context;
  };
  struct Partial {
    std::uint64_t landed_bytes = 0;
    std::vector<std::byte> packet;
    std::optional<Use> region;
  };

  int place(const Fragment& fragment, std::span<const std::byte> bytes, Partial& partial);
  /// False if it has to wait for a receive.
  bool land(const Arrival& arrival);
  void replay(bool is_write);
  void answer(std::uint64_t number, int device_code);

  Domain& domain_;
  Carrier& carrier_;
  Ledger& ledger_;
  const bool writes_use_receives_;
  EfaAddress initiator_;
  std::deque<Receive> receives_;
  std::map<std::uint64_t, Partial> partials_;
  std::vector<Arrival> arrivals_;
  std::deque<Fragment> answers_;
  std::array<std::optional<Arrival>, 2> last_landed_;
  std::array<bool, 2> replayed_{};
};

}  // namespace framewire::test::checker
