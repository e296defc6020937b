#pragma once

#include <atomic>
#include <optional>
#include <span>

#include "cdi_os_api.h"
#include "framewire/time.hpp"

struct CdiSignalType_t {  // NOLINT(readability-identifier-naming): AWS CDI's name.
  std::atomic<bool> is_set = false;
};

namespace framewire::detail::cdi_api {

/// When a wait that starts now ends; never for CDI_INFINITE.
Instant deadline_after(std::uint32_t timeout_ms);

/// The index of the first signal that is set, once any or `all` are; nothing at the deadline.
/// A null signal is never set.
std::optional<std::size_t> await_signals(std::span<const CdiSignalType> signals, bool all,
                                         Instant deadline);

}  // namespace framewire::detail::cdi_api
