#pragma once

#include <cstddef>
#include <cstdint>
#include <span>

#include "framewire/audio_format.hpp"
#include "framewire/payload.hpp"
#include "framewire/time.hpp"

// 1 kHz on the left and 500 Hz on the right, at -20 dBFS, in phase with the epoch: a payload's
// timestamp says what its samples are.
namespace framewire::detail::tone {

/// For payloads that each go with a frame of this rate.
AudioFormat format(Rational rate);
bool has_format(const AudioFormat& format) noexcept;

/// The number of the sample that lies nearest to a time.
std::int64_t sample_at(Timestamp timestamp) noexcept;

void fill(std::span<std::byte> samples, Timestamp timestamp) noexcept;
bool matches(Segment samples, Timestamp timestamp) noexcept;

}  // namespace framewire::detail::tone
