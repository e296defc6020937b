#include "adapters/fabric/signal_guard.hpp"

#include <dlfcn.h>
#include <link.h>

#include <cstring>

namespace framewire::detail::fabric {
namespace {

std::mutex signal_guard_mutex;

/// Whether the code lies in libfabric, or in something that was loaded after it.
bool came_with_libfabric(void (*handler)(int)) {
  Dl_info symbol{};
  link_map* object = nullptr;
  if (::dladdr1(reinterpret_cast<void*>(handler), &symbol, reinterpret_cast<void**>(&object),
                RTLD_DL_LINKMAP) == 0) {
    return false;
  }
  for (; object != nullptr; object = object->l_prev) {
    if (std::strstr(object->l_name, "libfabric") != nullptr) return true;
  }
  return false;
}

}  // namespace

SignalGuard::SignalGuard() : turn_(signal_guard_mutex) {
  for (std::size_t index = 0; index < kSignals.size(); ++index) {
    ::sigaction(kSignals[index], nullptr, &saved_[index]);
  }
}

SignalGuard::~SignalGuard() {
  for (std::size_t index = 0; index < kSignals.size(); ++index) {
    struct sigaction now{};
    ::sigaction(kSignals[index], nullptr, &now);
    if (now.sa_handler != saved_[index].sa_handler && came_with_libfabric(now.sa_handler)) {
      ::sigaction(kSignals[index], &saved_[index], nullptr);
    }
  }
}

}  // namespace framewire::detail::fabric
