#pragma once

#include <gst/gst.h>

#include <cstdint>
#include <mutex>
#include <optional>
#include <string>

#include "framewire/statistics.hpp"

namespace framewire::gst {

/// What the `stats` property says: one stream, added up over its peers.
struct Statistics {
  std::string stream_name{};
  ConnectionState state = ConnectionState::connecting;
  std::string adapter{};
  std::uint64_t reconnects = 0;
  std::uint64_t delivered = 0;
  std::uint64_t late = 0;
  std::uint64_t dropped = 0;
  std::uint64_t unconfirmed = 0;
  std::uint64_t bytes = 0;
  std::uint64_t copied_bytes = 0;
  Latency latency{};  ///< The worst peer's.
};

/// The stream that an element carries, or carried last. Safe to call from any thread.
class LatestStream {
 public:
  void begin(StreamId stream);
  /// Adds to the library's count what the element itself has copied.
  void count_copy(std::uint64_t bytes);

  [[nodiscard]] Statistics statistics(const Status& status) const;

 private:
  mutable std::mutex mutex_;
  std::optional<StreamId> stream_;
  std::uint64_t copied_bytes_ = 0;
};

/// The caller owns the structure.
GstStructure* to_structure(const Statistics& statistics);

}  // namespace framewire::gst
