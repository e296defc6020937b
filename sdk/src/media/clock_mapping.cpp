#include <cmath>

#include "framewire/timeline.hpp"
#include "media/time_math.hpp"

namespace framewire {
namespace detail {
namespace {

/// Carries `time` from one clock to another, on which `from` is `to`.
template <typename From, typename To>
To carry(From time, From from, To to, double stretch) noexcept {
  const Int128 span = Int128{time.time_since_epoch().count()} - from.time_since_epoch().count();
  const auto extra = static_cast<Int128>(std::round(static_cast<double>(span) * stretch));
  return To(Duration(saturate(to.time_since_epoch().count() + span + extra)));
}

}  // namespace
}  // namespace detail

Instant ClockMapping::local_time(Timestamp timestamp) const noexcept {
  return detail::carry(timestamp, source, local, stretch);
}

Timestamp ClockMapping::source_time(Instant time) const noexcept {
  return detail::carry(time, local, source, -stretch / (1 + stretch));
}

Duration ClockMapping::offset() const noexcept {
  return detail::minus(local.time_since_epoch(), source.time_since_epoch());
}

bool ClockMapping::agrees_with(const ClockMapping& other, Duration within) const noexcept {
  return detail::time_apart(local_time(other.source), other.local) <= within;
}

}  // namespace framewire
