#include "pattern.hpp"

#include <endian.h>

#include <algorithm>
#include <bit>
#include <cstring>

namespace framewire::cdi_test {
namespace {

constexpr std::size_t kWordBytes = 8;
constexpr unsigned kIndexBits = 56;
constexpr std::uint64_t kIndexMask = (std::uint64_t{1} << kIndexBits) - 1;

void put_word(std::uint64_t word, std::span<std::byte> room) {
  word = htole64(word);
  if (room.size() >= kWordBytes) {
    std::memcpy(room.data(), &word, kWordBytes);
  } else {
    std::memcpy(room.data(), &word, room.size());
  }
}

std::uint64_t word_after(std::uint64_t word, Pattern pattern) {
  switch (pattern) {
    case Pattern::same: return word;
    case Pattern::inc: return word + 1;
    case Pattern::shl: return std::rotl(word, 1);
    case Pattern::shr: return std::rotr(word, 1);
    default: return 0;
  }
}

}  // namespace

void write_pattern(const StreamPlan& stream, std::span<std::byte> payload) {
  const Pattern pattern = *stream.pattern;
  std::uint64_t word = stream.seed;
  for (std::size_t offset = kWordBytes; offset < payload.size(); offset += kWordBytes) {
    put_word(word, payload.subspan(offset));
    word = word_after(word, pattern);
  }
}

void write_first_word(const StreamPlan& stream, std::uint64_t index, std::span<std::byte> payload) {
  put_word(std::uint64_t{stream.wire_id()} << kIndexBits | (index & kIndexMask), payload);
}

std::optional<std::uint64_t> index_in_first_word(const Payload& payload) {
  std::uint64_t word = 0;
  if (payload.copy_to(std::as_writable_bytes(std::span(&word, 1))) < kWordBytes) return {};
  return le64toh(word) & kIndexMask;
}

}  // namespace framewire::cdi_test
