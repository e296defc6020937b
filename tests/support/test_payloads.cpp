#include "support/test_payloads.hpp"

#include <algorithm>
#include <array>
#include <cstring>

namespace framewire::test {
namespace {

/// A prime, so that no stride or packet size keeps in step with it.
constexpr std::size_t kPeriod = 4093;

std::array<std::byte, kPeriod> period_of(std::uint64_t seed) {
  std::array<std::byte, kPeriod> bytes{};
  std::uint64_t state = seed * 0x9e3779b97f4a7c15U + 1;
  for (std::byte& byte : bytes) {
    state = state * 6364136223846793005U + 1442695040888963407U;
    byte = static_cast<std::byte>(state >> 56U);
  }
  return bytes;
}

}  // namespace

void fill(std::span<std::byte> bytes, std::uint64_t seed) {
  const auto period = period_of(seed);
  for (std::size_t done = 0; done < bytes.size(); done += kPeriod) {
    std::memcpy(&bytes[done], period.data(), std::min(kPeriod, bytes.size() - done));
  }
}

bool matches(Segment bytes, std::uint64_t seed, std::uint64_t offset) {
  const auto period = period_of(seed);
  for (std::size_t phase = offset % kPeriod; !bytes.empty(); phase = 0) {
    const std::size_t count = std::min(kPeriod - phase, bytes.size());
    if (std::memcmp(bytes.data(), &period[phase], count) != 0) return false;
    bytes = bytes.subspan(count);
  }
  return true;
}

bool matches(const Payload& payload, std::uint64_t seed) {
  std::uint64_t offset = 0;
  for (const Segment segment : payload.segments()) {
    if (!matches(segment, seed, offset)) return false;
    offset += segment.size();
  }
  return offset == payload.size_bytes();
}

}  // namespace framewire::test
