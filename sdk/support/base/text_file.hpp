#pragma once

#include <cstddef>
#include <string>
#include <string_view>

#include "framewire/result.hpp"

// Files that people write. Both calls fill the caller's string, so that a secret is copied nowhere
// else if the string has room for it.
namespace framewire::detail {

/// Reads one byte past `limit` at most, by which the caller knows a file that is too long. An
/// error begins with `action`.
Result<void> read_up_to(const std::string& path, std::size_t limit, std::string_view action,
                        std::string& bytes);

/// From UTF-8, UTF-16 or UTF-32, with or without a byte order mark, to UTF-8 without one. The text
/// is at most twice as long. Bytes are not checked as UTF-8: a comment or a path may be in Latin-1.
Result<void> decode_text(std::string_view bytes, std::string& text);

}  // namespace framewire::detail
