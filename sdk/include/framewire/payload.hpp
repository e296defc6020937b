#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>

#include "framewire/export.hpp"

namespace framewire {

namespace detail {
struct Block;
struct BlockAccess;
struct FRAMEWIRE_API BlockRelease {
  void operator()(Block* block) const noexcept;
};
/// One counted reference to a payload's memory.
using BlockRef = std::unique_ptr<Block, BlockRelease>;
}  // namespace detail

/// One contiguous part of a payload.
using Segment = std::span<const std::byte>;

/// Keeps the application's own memory alive. The library drops its copy, on any thread, once
/// neither it nor a device can touch that memory again; a deleter is thus the "buffer free" call.
using MemoryOwner = std::shared_ptr<const void>;

/// Memory that belongs to the application.
struct UserMemory {
  std::span<std::byte> bytes{};
  MemoryOwner owner{};
};

/// A writable loan from a pool. It goes back when it is dropped, or after it has been sent.
/// It stays valid when its pool, stream and engine have gone, and may move between threads.
class FRAMEWIRE_API Buffer {
 public:
  Buffer() noexcept = default;

  explicit operator bool() const noexcept { return block_ != nullptr; }

  /// The whole buffer, unless resize() has shortened it.
  [[nodiscard]] std::span<std::byte> bytes() const noexcept;
  [[nodiscard]] std::uint64_t capacity_bytes() const noexcept;

  /// Sets how much of the buffer is payload. Returns false, changing nothing, past the capacity.
  [[nodiscard]] bool resize(std::uint64_t bytes) noexcept;

  /// Whether this memory is on loan for the first time. If not, it holds what it held last time.
  [[nodiscard]] bool is_fresh() const noexcept;

 private:
  friend struct detail::BlockAccess;
  detail::BlockRef block_;
};

/// Read-only bytes as a scatter-gather list: what a receiver hands over, and what a sender takes.
/// It stays valid when its source and engine have gone, and may move between threads.
class FRAMEWIRE_API Payload {
 public:
  Payload() noexcept = default;

  /// Ends the writing of a buffer.
  explicit Payload(Buffer&& buffer) noexcept;

  /// The application's own memory, which must not change while `owner` is held. This allocates;
  /// Stream::send() takes segments without doing so.
  static Payload wrap(std::span<const Segment> segments, MemoryOwner owner);

  explicit operator bool() const noexcept { return block_ != nullptr; }

  /// Another handle to the same bytes. The memory is reused when the last handle has gone.
  [[nodiscard]] Payload share() const noexcept;

  [[nodiscard]] std::uint64_t size_bytes() const noexcept;
  [[nodiscard]] std::span<const Segment> segments() const noexcept;

  /// The payload if it lies in one piece, as a received one does unless a list was asked for.
  /// Otherwise empty.
  [[nodiscard]] Segment bytes() const noexcept;

  /// Gathers bytes from `offset_bytes` on until either side ends, and returns their number.
  std::uint64_t copy_to(std::span<std::byte> target, std::uint64_t offset_bytes = 0) const noexcept;

 private:
  friend struct detail::BlockAccess;
  detail::BlockRef block_;
};

}  // namespace framewire
