#pragma once

#include <mutex>
#include <optional>
#include <vector>

#include "adapters/verbs/device.hpp"
#include "adapters/verbs/options.hpp"
#include "adapters/verbs/port.hpp"

namespace framewire::detail::verbs {

struct OpenPort {
  Device device;
  LocalPort local;
};

/// Finds the device for a connection. Opening one takes milliseconds, and a host may have many, so
/// it remembers what it saw and looks at all of them again only when that proves wrong.
/// Safe to call from any thread.
class PortFinder {
 public:
  /// Every port of the devices that can be opened. It is an error if there is none.
  Result<std::vector<Port>> survey(const Verbs& verbs);

  /// Opens the device that select_port() picks.
  Result<OpenPort> open(const Verbs& verbs, const PortChoice& choice,
                        const std::optional<Gid>& local);

 private:
  std::vector<Port> remembered();

  std::mutex mutex_;
  std::vector<Port> ports_;
};

}  // namespace framewire::detail::verbs
