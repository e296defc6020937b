#pragma once

#include <cstdint>
#include <span>

#include "framewire/payload.hpp"

namespace framewire::test {

/// Bytes that depend on the seed and on their place, so that a stale, torn or shifted payload
/// shows.
void fill(std::span<std::byte> bytes, std::uint64_t seed);

/// Whether these are the bytes of such a payload from `offset` on.
bool matches(Segment bytes, std::uint64_t seed, std::uint64_t offset = 0);
bool matches(const Payload& payload, std::uint64_t seed);

}  // namespace framewire::test
