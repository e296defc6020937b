#pragma once

#include <cstdint>
#include <deque>

namespace framewire::detail {

/// Where a stream stopped.
struct StreamEnding {
  std::uint64_t stream = 0;
  std::uint64_t next_sequence = 0;
};

/// What a receiver that was cut off may have missed of its sender's streams.
struct StreamHistory {
  std::uint64_t next_stream = 1;     ///< One more than the highest id so far.
  std::deque<StreamEnding> endings;  ///< The latest ones.
};

}  // namespace framewire::detail
