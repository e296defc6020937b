#include "adapters/verbs/port_finder.hpp"

#include <utility>

#include "adapters/verbs/selection.hpp"

namespace framewire::detail::verbs {
namespace {

Result<std::vector<Port>> ports_of(const Verbs& verbs, const std::string& name) {
  const Result<Device> device = Device::open(verbs, name);
  if (!device) return device.error();
  return device->ports();
}

/// Picks the device from `known`, but its port and GID from what the device says now.
Result<OpenPort> open_among(const Verbs& verbs, std::span<const Port> known,
                            const PortChoice& choice, const std::optional<Gid>& local) {
  const Result<LocalPort> likely = select_port(known, choice, local);
  if (!likely) return likely.error();
  Result<Device> device = Device::open(verbs, likely->port.device);
  if (!device) return device.error();
  const Result<std::vector<Port>> ports = device->ports();
  if (!ports) return ports.error();
  Result<LocalPort> selected = select_port(*ports, choice, local);
  if (!selected) return selected.error();
  return OpenPort{*std::move(device), *std::move(selected)};
}

}  // namespace

Result<std::vector<Port>> PortFinder::survey(const Verbs& verbs) {
  const Result<std::vector<std::string>> names = Device::names(verbs);
  if (!names) return names.error();
  std::vector<Port> all;
  Error problem = Error::fixed(Errc::unavailable, "this host's RDMA devices have no ports");
  for (const std::string& name : *names) {
    // A container often sees every device, and may open only its own.
    if (const Result<std::vector<Port>> ports = ports_of(verbs, name)) {
      all.insert(all.end(), ports->begin(), ports->end());
    } else {
      problem = ports.error();
    }
  }
  if (all.empty()) return problem;
  const std::scoped_lock lock(mutex_);
  ports_ = all;
  return all;
}

Result<OpenPort> PortFinder::open(const Verbs& verbs, const PortChoice& choice,
                                  const std::optional<Gid>& local) {
  if (Result<OpenPort> opened = open_among(verbs, remembered(), choice, local)) return opened;
  const Result<std::vector<Port>> ports = survey(verbs);
  if (!ports) return ports.error();
  return open_among(verbs, *ports, choice, local);
}

std::vector<Port> PortFinder::remembered() {
  const std::scoped_lock lock(mutex_);
  return ports_;
}

}  // namespace framewire::detail::verbs
