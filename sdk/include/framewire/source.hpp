#pragma once

#include <cstdint>

// A source is what a receiver's application follows: "camera 1", however often its sender is
// restarted. Each run of a sender is an incarnation of the source that has its name.

namespace framewire {

/// Names a source within its receiver. It outlasts the peers that stand for it, and is never
/// reused.
enum class SourceId : std::uint64_t {};

/// What receivers are doing with a source.
struct Tally {
  bool programme = false;
  bool preview = false;

  friend bool operator==(const Tally&, const Tally&) = default;
};

/// Where a stream's sequence numbers come from. A relay passes it on, so that the last receiver
/// can name what any hop lost, even what a relay held when it died.
struct Lineage {
  /// Random, and the same for all streams of one run of their first sender. Timestamps of one
  /// origin are readings of one clock.
  std::uint64_t origin = 0;
  std::uint64_t stream = 0;  ///< Its number there.
  /// That of the first Arrival or Gap that follows here.
  std::uint64_t first_sequence = 0;

  /// Whether the two number the same payloads.
  [[nodiscard]] bool is_same_stream(const Lineage& other) const noexcept {
    return origin == other.origin && stream == other.stream;
  }
};

}  // namespace framewire
