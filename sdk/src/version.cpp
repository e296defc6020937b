#include "framewire/version.hpp"

#define FRAMEWIRE_QUOTE(word) #word
#define FRAMEWIRE_DOTTED(major, minor, patch) \
  FRAMEWIRE_QUOTE(major) "." FRAMEWIRE_QUOTE(minor) "." FRAMEWIRE_QUOTE(patch)

namespace framewire {

static_assert(std::string_view(FRAMEWIRE_DOTTED(FRAMEWIRE_VERSION_MAJOR, FRAMEWIRE_VERSION_MINOR,
                                                FRAMEWIRE_VERSION_PATCH)) == FRAMEWIRE_VERSION,
              "version.hpp and CMakeLists.txt must agree");

std::string_view version() noexcept { return FRAMEWIRE_VERSION; }

}  // namespace framewire
