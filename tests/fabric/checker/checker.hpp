#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "adapters/fabric/library.hpp"

// A libfabric with one provider, "efa", that holds its caller to the rules of an Elastic Fabric
// Adapter, most of which the software providers let pass. It has both fabrics, efa and efa-direct,
// and carries their traffic over the real libfabric's TCP provider, on loopback alone.
//
// Its duties:
//   1. Delay and reorder operations and completions, and fill each write out of order.
//   2. Require a live descriptor that covers each buffer, with the right access.
//   3. Require a context for each operation, and write all over it.
//   4. Enforce the limits on immediates, sizes and lists of buffers.
//   5. Fail a write from a peer that the target has not inserted.
//   6. Use up a receive for each immediate under FI_RX_CQ_DATA; on efa-direct, stall without one.
//   7. Catch an overrun, a missing event queue, an open batch, and whatever is taken away or
//      changed while an operation needs it.
//   8. Refuse wait objects, and on request withhold completions, replay old traffic or fail.
//
// Load FRAMEWIRE_CHECKER_PATH through LibraryPaths, and steer it with the functions below.
// FRAMEWIRE_TEST_SEED picks the delays and the order.

#pragma GCC visibility push(default)

namespace framewire::test::checker {

/// What the device is like, for the domains that are opened from now on.
struct Device {
  bool present = true;
  bool link_up = true;
  bool reads = true;
  bool writes = true;
  /// Whether a write with an immediate can land without a receive. If not, efa-direct needs
  /// FI_RX_CQ_DATA.
  bool unsolicited_writes = false;
  /// Whether a registration larger than RLIMIT_MEMLOCK fails, as it does for all but root.
  bool pins_memory = false;
  std::size_t longest_write_bytes = std::size_t{1} << 30;
};

inline constexpr std::size_t kMtuBytes = 8928;

/// What goes wrong from now on, at every endpoint.
struct Faults {
  bool withhold_completions = false;
  int operation_error = 0;  ///< The device's code with which sends and writes fail.
  int endpoint_error = 0;   ///< The device's code that appears in event queues.
  /// Endpoints that have posted receives get, once each, the last packet or the last immediate of
  /// a write that reached an endpoint which has closed since.
  bool replay_packet = false;
  bool replay_immediate = false;
};

struct Violation {
  int duty = 0;
  std::string text;
};

/// What the library at FRAMEWIRE_CHECKER_PATH exports.
detail::fabric::Functions functions();

void set_device(const Device& device);
void set_faults(const Faults& faults);

/// A violation prints its text and aborts the process, unless it is being collected.
void collect_violations(bool collect);
std::vector<Violation> take_violations();

}  // namespace framewire::test::checker

#pragma GCC visibility pop
