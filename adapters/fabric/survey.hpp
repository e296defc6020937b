#pragma once

#include "adapters/fabric/abilities.hpp"
#include "framewire/diagnostics.hpp"

namespace framewire::detail::fabric {

/// Opens an endpoint and closes it again, to learn whether the device works and what it can do.
Result<Abilities> try_device(Info offer, const Settings& settings);

/// Each adds a line for every device or provider to the report, and says what stands in the way.
void survey_efa(const Library& library, AdapterReport& report);
void survey_providers(const Library& library, AdapterReport& report);

}  // namespace framewire::detail::fabric
