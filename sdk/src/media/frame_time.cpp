#include "framewire/frame_time.hpp"

#include "media/time_math.hpp"

namespace framewire {
namespace {

using detail::floor_divide;
using detail::Int128;
using detail::saturate;

constexpr Int128 kNanosecondsPerSecond = 1'000'000'000;

// The product of a 64-bit number and two 32-bit ones always fits in 128 bits.
Int128 nearest_sample(Rational rate, std::uint32_t sample_rate, Int128 frame) {
  if (!detail::is_known(rate)) return 0;
  return floor_divide(frame * rate.denominator * sample_rate + rate.numerator / 2, rate.numerator);
}

}  // namespace

Duration frame_offset(Rational rate, std::int64_t frame) noexcept {
  if (!detail::is_known(rate)) return {};
  const Int128 scaled = kNanosecondsPerSecond * frame * rate.denominator;
  return Duration(saturate(-floor_divide(-scaled, rate.numerator)));
}

std::int64_t frame_at(Rational rate, Duration offset) noexcept {
  if (!detail::is_known(rate)) return 0;
  return saturate(floor_divide(Int128{offset.count()} * rate.numerator,
                               kNanosecondsPerSecond * rate.denominator));
}

std::int64_t first_sample(Rational rate, std::uint32_t sample_rate, std::int64_t frame) noexcept {
  return saturate(nearest_sample(rate, sample_rate, frame));
}

std::uint32_t samples_in_frame(Rational rate, std::uint32_t sample_rate,
                               std::int64_t frame) noexcept {
  const Int128 count = nearest_sample(rate, sample_rate, Int128{frame} + 1) -
                       nearest_sample(rate, sample_rate, frame);
  return static_cast<std::uint32_t>(std::min<Int128>(count, UINT32_MAX));
}

}  // namespace framewire
