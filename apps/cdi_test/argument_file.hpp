#pragma once

#include <string>
#include <vector>

#include "framewire/result.hpp"

namespace framewire::cdi_test {

/// The words of an `@FILE`. White space parts them, double quotes hold a word with spaces, and a
/// word that starts with `#` begins a comment.
Result<std::vector<std::string>> read_argument_file(const std::string& path);

}  // namespace framewire::cdi_test
