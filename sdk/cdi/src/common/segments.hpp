#pragma once

#include <vector>

#include "cdi_core_api.h"
#include "framewire/payload.hpp"
#include "framewire/result.hpp"

namespace framewire::detail::cdi_api {

/// Replaces `segments` with the pieces of an application's list, and returns their size in bytes.
/// A list that contradicts itself, or runs in a circle, is an error.
Result<std::uint64_t> read_list(const CdiSgList& list, std::vector<Segment>& segments);

}  // namespace framewire::detail::cdi_api
