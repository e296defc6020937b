#pragma once

#include <string>

#include "framewire/graph/monitor.hpp"
#include "monitor/previews.hpp"
#include "monitor/view.hpp"

// A view in the forms that the monitor serves. Every name in them is valid UTF-8.
namespace framewire::detail::monitor {

std::string status_json(const graph::MonitorOptions& options, const View& view,
                        const Previews& previews);

/// Prometheus's text format.
std::string metrics_text(const graph::Plan& plan, const View& view);

}  // namespace framewire::detail::monitor
