#include "base/histogram.hpp"

#include <algorithm>
#include <bit>

namespace framewire::detail {
namespace {

constexpr std::uint64_t kStepsPerOctave = 32;

std::uint64_t bucket_of(std::uint64_t nanoseconds) {
  const auto octave = static_cast<unsigned>(std::bit_width(nanoseconds / (2 * kStepsPerOctave)));
  return octave * kStepsPerOctave + (nanoseconds >> octave);
}

Duration middle_of(std::uint64_t bucket) {
  const std::uint64_t octave = std::max<std::uint64_t>(bucket / kStepsPerOctave, 1) - 1;
  const std::uint64_t start = (bucket - octave * kStepsPerOctave) << octave;
  return Duration(static_cast<std::int64_t>(start + (std::uint64_t{1} << octave) / 2));
}

}  // namespace

void Histogram::record(Duration latency) noexcept {
  const std::int64_t nanoseconds = std::max<std::int64_t>(latency.count(), 0);
  const std::uint64_t bucket = bucket_of(static_cast<std::uint64_t>(nanoseconds));
  counts_[std::min(bucket, kBuckets - 1)].fetch_add(1, std::memory_order_relaxed);
  std::int64_t seen = max_ns_.load(std::memory_order_relaxed);
  while (seen < nanoseconds && !max_ns_.compare_exchange_weak(seen, nanoseconds)) {
  }
}

Latency Histogram::summary() const noexcept {
  std::uint64_t total = 0;
  for (const auto& count : counts_) total += count.load(std::memory_order_relaxed);
  const Duration max(max_ns_.load(std::memory_order_relaxed));
  const auto percentile = [&](std::uint64_t percent) {
    const std::uint64_t rank = (total * percent + 99) / 100;
    std::uint64_t seen = 0;
    for (std::size_t bucket = 0; bucket < kBuckets; ++bucket) {
      seen += counts_[bucket].load(std::memory_order_relaxed);
      if (seen >= rank) return std::min(middle_of(bucket), max);
    }
    return max;
  };
  return {.p50 = percentile(50), .p99 = percentile(99), .max = max};
}

}  // namespace framewire::detail
