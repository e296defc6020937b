#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "framewire/time.hpp"

namespace framewire::detail {

/// The text with control characters and broken UTF-8 written as \xNN, so that a peer's or user's
/// words cannot forge a log line or steer a terminal.
std::string printable(std::string_view text);

/// ASCII letters in lower case, whatever the locale.
std::string lower_case(std::string_view text);

/// The whole text as a decimal number.
std::optional<std::uint64_t> parse_unsigned(std::string_view text);

/// "4.9 MiB", "512 bytes".
std::string describe_bytes(std::uint64_t bytes);

/// "900 ms", "3 s".
std::string describe_duration(Duration duration);

}  // namespace framewire::detail
