#pragma once

#include <string>

#include "adapters/verbs/port.hpp"

namespace framewire::detail::verbs {

inline Gid gid(const std::string& ip) { return Gid::of(SocketAddress::numeric(ip, 0).value()); }

}  // namespace framewire::detail::verbs
