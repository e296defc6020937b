#pragma once

#include <algorithm>
#include <cstdint>
#include <limits>

#include "framewire/time.hpp"

// Timestamps come from peers and durations may be kForever, so sums of them must not overflow.
namespace framewire::detail {

__extension__ using Int128 = __int128;

constexpr std::int64_t saturate(Int128 value) noexcept {
  using Limits = std::numeric_limits<std::int64_t>;
  return static_cast<std::int64_t>(std::clamp<Int128>(value, Limits::min(), Limits::max()));
}

template <typename Time>
constexpr Time later_by(Time time, Duration duration) noexcept {
  return Time(Duration(saturate(Int128{time.time_since_epoch().count()} + duration.count())));
}

template <typename Time>
constexpr Duration elapsed(Time from, Time to) noexcept {
  return Duration(
      saturate(Int128{to.time_since_epoch().count()} - from.time_since_epoch().count()));
}

constexpr Duration minus(Duration left, Duration right) noexcept {
  return Duration(saturate(Int128{left.count()} - right.count()));
}

template <typename Time>
constexpr Duration time_apart(Time one, Time other) noexcept {
  return elapsed(std::min(one, other), std::max(one, other));
}

/// Rounds down, where `/` rounds toward zero. The divisor is positive.
constexpr Int128 floor_divide(Int128 dividend, Int128 divisor) noexcept {
  return dividend / divisor - (dividend % divisor < 0 ? 1 : 0);
}

constexpr bool is_known(Rational rate) noexcept {
  return rate.numerator != 0 && rate.denominator != 0;
}

}  // namespace framewire::detail
