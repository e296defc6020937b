#pragma once

#include "framewire/graph/nodes.hpp"

namespace framewire::detail {

/// What a `convert` node makes of a format.
Result<Format> converted_format(const Format& format, const graph::ConvertOptions& options);

}  // namespace framewire::detail
