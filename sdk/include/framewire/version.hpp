#pragma once

#include <string_view>

#include "framewire/export.hpp"

// The release of these headers.
#define FRAMEWIRE_VERSION_MAJOR 2
#define FRAMEWIRE_VERSION_MINOR 0
#define FRAMEWIRE_VERSION_PATCH 0

namespace framewire {

/// The release of the library that is running, as "MAJOR.MINOR.PATCH".
FRAMEWIRE_API std::string_view version() noexcept;

}  // namespace framewire
