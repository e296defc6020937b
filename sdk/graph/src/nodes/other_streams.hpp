#pragma once

#include <cstddef>

namespace framewire::detail {

/// Senders choose their streams' names, so a node keeps the counts of only so many past ones. The
/// rest are summed under one name.
inline constexpr std::size_t kMostPastNames = 256;
inline constexpr const char* kOtherStreams = "(others)";

}  // namespace framewire::detail
