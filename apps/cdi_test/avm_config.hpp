#pragma once

#include <optional>
#include <string>

#include "framewire/cdi_profile.hpp"
#include "values.hpp"

// Configs are written straight from the command line, since a Format has no room for all that they
// can say, and a receiver compares every item.
namespace framewire::cdi_test {

cdi::Config read_video_config(Values& values);
cdi::Config read_audio_config(Values& values);
cdi::Config read_ancillary_config(Values& values);

/// The values that --avm_video and --avm_audio take.
std::string describe_video_values(Values& version);
std::string describe_audio_values(Values& version);

/// Names the first item in which two baseline configs differ, if there is one.
std::optional<std::string> config_difference(const cdi::Config& got, const cdi::Config& expected);

}  // namespace framewire::cdi_test
