#pragma once

#include <atomic>

#include "framewire/result.hpp"
#include "plan.hpp"

namespace framewire::cdi_test {

/// Runs the connections side by side, once for each loop, and says whether all passed. It stops
/// early when `signal` is set. An error means that the test could not begin.
Result<bool> run_test(const TestPlan& plan, const std::atomic<int>& signal);

}  // namespace framewire::cdi_test
