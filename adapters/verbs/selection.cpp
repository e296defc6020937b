#include "adapters/verbs/selection.hpp"

#include <algorithm>
#include <string>
#include <tuple>
#include <vector>

#include "base/errors.hpp"

namespace framewire::detail::verbs {
namespace {

using PortList = std::vector<const Port*>;

void append_item(std::string& list, std::string_view item) {
  if (!list.empty()) list += ", ";
  list += item;
}

std::string list_ports(std::span<const Port> ports) {
  std::string list;
  for (const Port& port : ports) append_item(list, port.name());
  return list;
}

std::string list_gids(const PortList& ports) {
  std::string list;
  for (const Port* port : ports) {
    for (const GidEntry& entry : port->gids) {
      append_item(list, fmt::format("{} {}", port->name(), entry.describe()));
    }
  }
  return list.empty() ? "none" : list;
}

Result<PortList> allowed_ports(std::span<const Port> ports, const PortChoice& choice) {
  PortList allowed;
  bool has_device = false;
  for (const Port& port : ports) {
    if (!choice.device.empty() && port.device != choice.device) continue;
    has_device = true;
    if (choice.port.value_or(port.number) == port.number) allowed.push_back(&port);
  }
  if (!allowed.empty()) return allowed;
  if (!has_device) {
    return fail(Errc::unavailable, "there is no RDMA device \"{}\"; set device= to one of: {}",
                choice.device, list_ports(ports));
  }
  return fail(Errc::unavailable, "there is no RDMA port {}; set port= to one of: {}", *choice.port,
              list_ports(ports));
}

const InterfaceAddress* find_address(const GidEntry& entry, const std::optional<Gid>& ip) {
  const auto found = std::find_if(entry.addresses.begin(), entry.addresses.end(),
                                  [&](const InterfaceAddress& each) { return each.ip == ip; });
  return found == entry.addresses.end() ? nullptr : &*found;
}

bool has_address(const Port& port, const std::optional<Gid>& ip) {
  return std::any_of(port.gids.begin(), port.gids.end(),
                     [&](const GidEntry& entry) { return find_address(entry, ip) != nullptr; });
}

/// The ports that have the address, or else all of them.
PortList prefer_address(const PortList& ports, const std::optional<Gid>& ip) {
  PortList matching = ports;
  std::erase_if(matching, [&](const Port* port) { return !has_address(*port, ip); });
  return matching.empty() ? ports : matching;
}

/// Greater is better.
auto merit(const GidEntry& entry, const std::optional<Gid>& local) {
  return std::tuple(find_address(entry, local) != nullptr, entry.fabric != Fabric::roce_v1,
                    entry.gid.is_ipv4(), !entry.gid.is_link_local());
}

std::optional<LocalPort> best_gid(const PortList& ports, const PortChoice& choice,
                                  const std::optional<Gid>& local) {
  std::optional<LocalPort> best;
  for (const Port* port : ports) {
    for (const GidEntry& entry : port->gids) {
      if (choice.gid_index.value_or(entry.index) != entry.index) continue;
      if (best && merit(entry, local) <= merit(best->entry, local)) continue;
      best = LocalPort{*port, entry, std::nullopt};
      if (!entry.addresses.empty()) best->address = entry.addresses.front();
      if (const InterfaceAddress* address = find_address(entry, local)) best->address = *address;
    }
  }
  return best;
}

}  // namespace

Result<void> require_active(const Port& port) {
  if (port.state == PortState::active) return {};
  if (port.state == PortState::unmanaged) {
    return fail(Errc::unavailable,
                "{} has a link but is not active; start a subnet manager, such as opensm",
                port.name());
  }
  return fail(Errc::unavailable,
              "{} is down; check its cable and switch, and bring its interface up (`rdma link` "
              "names it)",
              port.name());
}

Result<LocalPort> select_port(std::span<const Port> ports, const PortChoice& choice,
                              const std::optional<Gid>& local) {
  const Result<PortList> allowed = allowed_ports(ports, choice);
  if (!allowed) return allowed.error();

  const PortList preferred = prefer_address(*allowed, local);
  PortList active = preferred;
  std::erase_if(active, [](const Port* port) { return port->state != PortState::active; });
  if (active.empty()) return require_active(*preferred.front()).error();

  if (local && choice.device.empty() && !has_address(*active.front(), local)) {
    return fail(Errc::unavailable,
                "no RDMA port has this connection's address, {}; connect through the address of "
                "one, or name it with device=. There are: {}",
                local->to_string(), list_gids(active));
  }
  if (std::optional<LocalPort> best = best_gid(active, choice, local)) return *std::move(best);
  if (choice.gid_index) {
    return fail(Errc::unavailable, "there is no GID {}; leave gid= out, or set it to one of: {}",
                *choice.gid_index, list_gids(active));
  }
  return fail(Errc::unavailable, "{} has no GID; give its interface an IP address",
              active.front()->name());
}

}  // namespace framewire::detail::verbs
