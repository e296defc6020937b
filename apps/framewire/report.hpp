#pragma once

#include <string>

#include "framewire/result.hpp"
#include "summary.hpp"

namespace framewire::command {

/// The document that --report writes.
std::string to_json(const Summary& summary, const Result<void>& result);

}  // namespace framewire::command
