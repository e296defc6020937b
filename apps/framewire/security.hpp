#pragma once

#include "commands.hpp"
#include "framewire/connection.hpp"
#include "framewire/result.hpp"

namespace framewire::command {

/// Reads the key file, if one was named.
Result<ConnectionOptions> connection_options(const SecurityArguments& arguments);

}  // namespace framewire::command
