#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "framewire/result.hpp"

namespace framewire::detail {

/// The most that this process may pin, unless it is privileged. Nothing means no limit.
std::optional<std::uint64_t> locked_memory_limit();

/// Whether that limit is the likely cause when pinning fails with the errno value `number`.
bool is_locked_memory_failure(int number);

/// The error for an `action` that pins memory and failed with the errno value `number`. Where the
/// locked-memory limit is the likely cause it gives the limit, the need and the remedy. `bytes` is
/// 0 if only the driver knows the amount.
Error pinning_error(std::string_view action, std::uint64_t bytes, int number);

}  // namespace framewire::detail
