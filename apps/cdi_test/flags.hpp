#pragma once

#include <span>
#include <string_view>

#include "plan.hpp"
#include "values.hpp"

namespace framewire::cdi_test {

/// What a flag belongs to, and therefore what has to have begun before it.
enum class Scope : std::uint8_t { global, connection, stream };

struct Flag {
  Scope scope;
  std::string_view name;
  std::string_view short_name;
  std::string_view values;
  std::string_view help;
  /// Applies to the plan's last connection, or its last stream.
  void (*apply)(TestPlan& plan, Values& values);
};

std::span<const Flag> all_flags();

}  // namespace framewire::cdi_test
