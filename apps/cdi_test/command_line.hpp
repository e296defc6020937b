#pragma once

#include <span>
#include <string>

#include "framewire/result.hpp"
#include "plan.hpp"

namespace framewire::cdi_test {

/// Reads the arguments, or those of `@FILE`. An error names the flag that is wrong or missing.
Result<TestPlan> read_command_line(std::span<const std::string> arguments);

/// Refuses flags that are missing or contradict each other, and fills in the defaults.
Result<void> complete(TestPlan& plan);

}  // namespace framewire::cdi_test
