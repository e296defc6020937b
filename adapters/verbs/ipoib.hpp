#pragma once

#include <ifaddrs.h>

#include <vector>

#include "adapters/verbs/port.hpp"

namespace framewire::detail::verbs {

/// The addresses of those interfaces, in a list from getifaddrs(), that run IP over the InfiniBand
/// port with this GID.
std::vector<InterfaceAddress> ipoib_addresses(const ifaddrs* interfaces, const Gid& gid);

}  // namespace framewire::detail::verbs
