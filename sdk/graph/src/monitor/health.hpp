#pragma once

#include "monitor/view.hpp"

namespace framewire::detail::monitor {

/// The worst condition of a view's nodes and links. What is off air, as it feeds nothing but the
/// unchosen inputs of failovers, only degrades the whole when it stalls or waits.
Condition health_of(const graph::Plan& plan, const View& view);

}  // namespace framewire::detail::monitor
