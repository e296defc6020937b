#pragma once

#include <cstdint>
#include <optional>
#include <span>

#include "framewire/payload.hpp"
#include "plan.hpp"

// A pattern is a run of little-endian 64-bit words, cut off at the payload's size. The first names
// the stream and the payload, and is the only one that changes.
namespace framewire::cdi_test {

/// Writes every word but the first.
void write_pattern(const StreamPlan& stream, std::span<std::byte> payload);

void write_first_word(const StreamPlan& stream, std::uint64_t index, std::span<std::byte> payload);

/// The index in the first word, if the payload has all of that.
std::optional<std::uint64_t> index_in_first_word(const Payload& payload);

}  // namespace framewire::cdi_test
