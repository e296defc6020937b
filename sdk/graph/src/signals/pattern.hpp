#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>

#include "framewire/payload.hpp"
#include "framewire/time.hpp"

// A frame of the pattern is 64-bit little-endian words, the last of them possibly cut short:
//
//   magic, seed, number, timestamp, body ... body, number
//
// The body depends on a word's place and on the seed, which differs from buffer to buffer. So
// bytes that are misplaced, or left from another frame, do not pass.
namespace framewire::detail::pattern {

inline constexpr std::uint64_t kLeastBytes = 40;

/// Done once for a buffer.
void fill(std::span<std::byte> frame, std::uint64_t seed) noexcept;
/// Done for each frame.
void stamp(std::span<std::byte> frame, std::uint64_t number, Timestamp timestamp) noexcept;

/// The frame's number, if it begins as the pattern does.
std::optional<std::uint64_t> number_of(Segment frame) noexcept;
/// The offset of the first wrong word in a frame that has a number.
std::optional<std::uint64_t> find_fault(Segment frame, Timestamp timestamp) noexcept;

}  // namespace framewire::detail::pattern
