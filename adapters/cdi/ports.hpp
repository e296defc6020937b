#pragma once

#include <memory>

#include "adapters/cdi/settings.hpp"
#include "connection/kind.hpp"

namespace framewire::detail::cdi_wire {

/// Keeps one receiver connected.
std::unique_ptr<Port> open_send_port(Settings settings, const PortContext& context, SendHost& host);

/// Takes any number of senders.
Result<std::unique_ptr<Port>> open_receive_port(Settings settings, const PortContext& context,
                                                ReceiveHost& host);

}  // namespace framewire::detail::cdi_wire
