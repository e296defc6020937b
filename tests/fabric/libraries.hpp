#pragma once

#include <cstdlib>
#include <string>

namespace framewire::test {

/// The path of a libfabric 2.x; empty if the environment names none.
inline std::string libfabric2_path() {
  const char* const path = std::getenv("FRAMEWIRE_TEST_LIBFABRIC2");
  return path == nullptr ? "" : path;
}

inline constexpr const char* kNoLibfabric2 =
    "FRAMEWIRE_TEST_LIBFABRIC2 is not set to the path that scripts/fetch-libfabric newest prints";

/// The address is the guest's own, so this is only for where FRAMEWIRE_RDMA_GUEST is set.
inline constexpr const char* kVerbsInGuest = "fabric://192.0.2.1:0?provider=verbs;ofi_rxm";
inline constexpr const char* kNoGuest = "FRAMEWIRE_RDMA_GUEST is not set: this runs in the guest";

}  // namespace framewire::test
