#include "signals/pattern.hpp"

#include <bit>
#include <cstring>

namespace framewire::detail::pattern {

namespace {

static_assert(std::endian::native == std::endian::little);

constexpr std::uint64_t kMagic = 0x6e72'6574'7461'5046;  // "FPattern"
constexpr std::size_t kWord = 8;
constexpr std::size_t kSeedAt = 8;
constexpr std::size_t kNumberAt = 16;
constexpr std::size_t kTimestampAt = 24;
constexpr std::size_t kBodyAt = 32;

std::uint64_t load(Segment frame, std::size_t offset) {
  std::uint64_t word = 0;
  std::memcpy(&word, &frame[offset], kWord);
  return word;
}

void store(std::span<std::byte> frame, std::size_t offset, std::uint64_t word) {
  std::memcpy(&frame[offset], &word, kWord);
}

/// Odd factors keep all of a frame's words distinct, and all seeds' words at one place.
std::uint64_t body_word(std::uint64_t seed, std::size_t offset) {
  return (offset / kWord) * 0x9e37'79b9'7f4a'7c15 + seed * 0xd1b5'4a32'd192'ed03;
}

std::uint64_t word_of(Timestamp timestamp) {
  return static_cast<std::uint64_t>(timestamp.time_since_epoch().count());
}

}  // namespace

void fill(std::span<std::byte> frame, std::uint64_t seed) noexcept {
  store(frame, 0, kMagic);
  store(frame, kSeedAt, seed);
  for (std::size_t offset = kBodyAt; offset < frame.size() - kWord; offset += kWord) {
    store(frame, offset, body_word(seed, offset));
  }
}

void stamp(std::span<std::byte> frame, std::uint64_t number, Timestamp timestamp) noexcept {
  store(frame, kNumberAt, number);
  store(frame, kTimestampAt, word_of(timestamp));
  store(frame, frame.size() - kWord, number);
}

std::optional<std::uint64_t> number_of(Segment frame) noexcept {
  if (frame.size() < kLeastBytes || load(frame, 0) != kMagic) return std::nullopt;
  return load(frame, kNumberAt);
}

std::optional<std::uint64_t> find_fault(Segment frame, Timestamp timestamp) noexcept {
  if (load(frame, kTimestampAt) != word_of(timestamp)) return kTimestampAt;
  const std::uint64_t seed = load(frame, kSeedAt);
  const std::size_t end = frame.size() - kWord;
  std::size_t offset = kBodyAt;
  for (; offset + kWord <= end; offset += kWord) {
    if (load(frame, offset) != body_word(seed, offset)) return offset;
  }
  const std::uint64_t last = body_word(seed, offset);
  if (std::memcmp(&frame[offset], &last, end - offset) != 0) return offset;
  if (load(frame, end) != load(frame, kNumberAt)) return end;
  return std::nullopt;
}

}  // namespace framewire::detail::pattern
