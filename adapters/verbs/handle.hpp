#pragma once

#include <fcntl.h>

#include <cerrno>
#include <memory>

#include "base/errors.hpp"

namespace framewire::detail::verbs {

/// Owns an rdma-core object, together with the library function that destroys it. An object must
/// go before those that it was made from, so owners declare their handles in the order of making.
template <typename T, typename Status = int>
using Handle = std::unique_ptr<T, Status (*)(T*)>;

/// rdma-core's event descriptors start out blocking.
inline Result<void> make_non_blocking(int descriptor) {
  const int flags = ::fcntl(descriptor, F_GETFL);
  if (flags >= 0 && ::fcntl(descriptor, F_SETFL, flags | O_NONBLOCK) == 0) return {};
  return system_error("cannot make an RDMA event channel non-blocking", errno);
}

}  // namespace framewire::detail::verbs
