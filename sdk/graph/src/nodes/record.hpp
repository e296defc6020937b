#pragma once

#include <span>

#include "framewire/graph/nodes.hpp"

namespace framewire::detail {

/// Whether the file is of a known kind, and holds at least one of `formats`, if there are any.
Result<void> check_recording(const graph::RecordOptions& options, std::span<const Format> formats);

}  // namespace framewire::detail
