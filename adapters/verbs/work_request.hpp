#pragma once

#include <infiniband/verbs.h>

#include <cstddef>
#include <cstdint>
#include <optional>
#include <variant>
#include <vector>

#include "adapter/data_path.hpp"

namespace framewire::detail::verbs {

/// Lands in the peer's oldest posted receive.
struct Send {
  std::optional<std::uint32_t> immediate{};
};

/// With an immediate it also uses up a receive, whose buffer it leaves alone.
struct Write {
  RemoteAddress target;
  std::optional<std::uint32_t> immediate{};
};

struct Read {
  RemoteAddress source;
};

/// The atomics work on an aligned 64-bit word, and store its old value in their one entry.
struct FetchAndAdd {
  RemoteAddress word;
  std::uint64_t addend = 0;
};

struct CompareAndSwap {
  RemoteAddress word;
  std::uint64_t expected = 0;
  std::uint64_t desired = 0;
};

using Verb = std::variant<Send, Write, Read, FetchAndAdd, CompareAndSwap>;

struct SendFlags {
  /// It completes visibly, and so vouches for all before it. Until a later request does that, an
  /// unsignalled one keeps its place in the queue.
  bool signalled = false;
  /// Its bytes are copied as it is posted, which spares the device a read across the bus.
  bool inlined = false;
  /// It starts only after earlier reads and atomics have completed.
  bool fenced = false;
};

/// Work requests for one call to QueuePair::post(). It allocates only when it is made.
class Chain : Pinned {
 public:
  Chain(std::size_t max_requests, std::size_t max_entries_each);

  /// Adds a request, whose completion will carry `id`.
  void add(std::uint64_t id, const Verb& verb, SendFlags flags = {});
  /// Adds a scatter-gather entry to the last request.
  void gather(const ibv_sge& entry);
  void clear() noexcept;

  /// Null if there is none.
  [[nodiscard]] ibv_send_wr* first() noexcept {
    return requests_.empty() ? nullptr : requests_.data();
  }

 private:
  // Requests point into both, so neither may grow past the room that was reserved.
  std::vector<ibv_send_wr> requests_;
  std::vector<ibv_sge> entries_;
};

/// The immediate that a receive's completion carries, if any.
std::optional<std::uint32_t> immediate_of(const ibv_wc& completion) noexcept;

}  // namespace framewire::detail::verbs
