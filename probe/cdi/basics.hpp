#pragma once

#include <algorithm>
#include <chrono>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>

namespace framewire::probe::cdi {

using Bytes = std::span<const std::byte>;
using Duration = std::chrono::nanoseconds;
using Instant = std::chrono::time_point<std::chrono::steady_clock, Duration>;

/// As a deadline: nothing is due.
inline constexpr Instant kNoDeadline = Instant::max();

/// Takes little-endian fields from bytes whose length the caller has checked.
class FieldReader {
 public:
  explicit FieldReader(Bytes bytes) noexcept : rest_(bytes) {}

  Bytes take(std::size_t count) noexcept {
    const Bytes taken = rest_.first(count);
    rest_ = rest_.subspan(count);
    return taken;
  }

  template <std::unsigned_integral T>
  T take() noexcept {
    const Bytes field = take(sizeof(T));
    std::uint64_t value = 0;
    for (std::size_t index = 0; index < sizeof(T); ++index) {
      value |= std::to_integer<std::uint64_t>(field[index]) << (8 * index);
    }
    return static_cast<T>(value);
  }

  [[nodiscard]] Bytes rest() const noexcept { return rest_; }

 private:
  Bytes rest_;
};

/// Puts little-endian fields into a buffer that the caller has made long enough.
class FieldWriter {
 public:
  explicit FieldWriter(std::span<std::byte> buffer) noexcept : buffer_(buffer) {}

  template <std::unsigned_integral T>
  void put(T value) noexcept {
    for (std::size_t index = 0; index < sizeof(T); ++index) {
      buffer_[size_++] = static_cast<std::byte>(std::uint64_t{value} >> (8 * index));
    }
  }

  /// Fills a field of `width` bytes with as much of `bytes` as fits, and then with zeros.
  void put_padded(Bytes bytes, std::size_t width) noexcept {
    const std::size_t kept = std::min(bytes.size(), width);
    std::byte* const field = buffer_.data() + size_;
    std::fill_n(std::copy_n(bytes.data(), kept, field), width - kept, std::byte{0});
    size_ += width;
  }

  [[nodiscard]] std::size_t size() const noexcept { return size_; }

 private:
  std::span<std::byte> buffer_;
  std::size_t size_ = 0;
};

inline Bytes bytes_of(std::string_view text) noexcept { return std::as_bytes(std::span(text)); }

inline std::string_view text_of(Bytes bytes) noexcept {
  return {reinterpret_cast<const char*>(bytes.data()), bytes.size()};
}

/// A field's text up to its NUL. The last byte is taken for one, whatever it holds.
inline std::string_view terminated_text_of(Bytes field) noexcept {
  const std::string_view text = text_of(field.first(field.size() - 1));
  return text.substr(0, text.find('\0'));
}

}  // namespace framewire::probe::cdi
