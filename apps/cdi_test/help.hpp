#pragma once

#include <string>

#include "values.hpp"

namespace framewire::cdi_test {

std::string describe_flags(Values& values);
std::string describe_riff(Values& values);
std::string describe_statistics(Values& values);
std::string describe_version(Values& values);

}  // namespace framewire::cdi_test
