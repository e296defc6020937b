#include "framewire/engine.hpp"

namespace framewire {

std::string_view version() noexcept { return FRAMEWIRE_VERSION; }

}  // namespace framewire
