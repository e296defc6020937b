#pragma once

#include <array>
#include <csignal>
#include <mutex>

#include "base/pinned.hpp"

namespace framewire::detail::fabric {

/// Takes out, as it ends, the signal handlers that libfabric installed while it lived.
///
/// Libraries that libfabric links install them on being loaded, and its shm provider does with
/// its first endpoint. A handler that the application sets meanwhile, on another thread, stays.
class SignalGuard : Pinned {
 public:
  SignalGuard();
  ~SignalGuard();

 private:
  static constexpr std::array kSignals{SIGINT, SIGTERM, SIGSEGV, SIGBUS, SIGILL, SIGABRT};

  // One guard at a time, or the second would take libfabric's handlers for the application's.
  std::scoped_lock<std::mutex> turn_;
  std::array<struct sigaction, kSignals.size()> saved_{};
};

}  // namespace framewire::detail::fabric
