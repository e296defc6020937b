#pragma once

#include <cstdint>

namespace framewire::detail {

/// Unpredictable bits from the kernel.
std::uint64_t random_bits();

}  // namespace framewire::detail
