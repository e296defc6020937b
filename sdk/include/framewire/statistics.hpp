#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "framewire/connection.hpp"
#include "framewire/export.hpp"
#include "framewire/format.hpp"
#include "framewire/stream_info.hpp"
#include "framewire/time.hpp"

// Xlib makes this name a macro.
#pragma push_macro("Status")
#undef Status

namespace framewire {

/// Why a payload did not reach a receiver's application.
enum class DropReason : std::uint8_t {
  slow_receiver,  ///< Its stream drops for a receiver that falls behind.
  disconnected,   ///< There was no connection.
  deadline,       ///< It was late, and its stream drops late payloads.
  declined,       ///< The receiver does not take this stream.
  abandoned,      ///< The sender gave it up part-way.
  corrupt,        ///< It failed a checksum or authentication.
  closed,         ///< The sender closed, or removed the destination, before it could go.
};

FRAMEWIRE_API std::string_view to_string(DropReason reason) noexcept;

struct FRAMEWIRE_API DropCounts {
  std::uint64_t slow_receiver = 0;
  std::uint64_t disconnected = 0;
  std::uint64_t deadline = 0;
  std::uint64_t declined = 0;
  std::uint64_t abandoned = 0;
  std::uint64_t corrupt = 0;
  std::uint64_t closed = 0;

  std::uint64_t& operator[](DropReason reason) noexcept;
  [[nodiscard]] std::uint64_t operator[](DropReason reason) const noexcept {
    return DropCounts(*this)[reason];
  }
  [[nodiscard]] std::uint64_t total() const noexcept;
  DropCounts& operator+=(const DropCounts& other) noexcept;
};

/// Percentiles are within 2% of the true value.
struct Latency {
  Duration p50{};
  Duration p99{};
  Duration max{};
};

/// One stream to or from one peer, since it began.
struct StreamStatus {
  StreamId id{};
  PeerId peer{};
  std::string name{};
  Format format{};
  bool ended = false;
  /// Why the receiver does not take the stream; empty if it does.
  std::string declined{};

  std::uint64_t delivered = 0;  ///< Includes `late`.
  std::uint64_t late = 0;
  DropCounts dropped{};
  std::uint64_t unconfirmed = 0;   ///< At a sender: sent, with no word from the receiver.
  std::uint64_t bytes = 0;         ///< Of the delivered payloads.
  std::uint64_t copied_bytes = 0;  ///< What the library itself had to copy.
  std::uint32_t queued = 0;        ///< At a sender: accepted, and not yet complete.

  /// From the send call: at a sender until the payload had landed, at a receiver until the
  /// application had it.
  Latency latency{};
  SourceId source{};        ///< At a receiver, as in StreamInfo.
  bool superseded = false;  ///< At a receiver, as in StreamChange.
};

/// A snapshot of a sender or receiver. It keeps the latest 64 departed peers, and the latest 256
/// ended streams of each peer. After Xlib's headers, hold it as `auto`.
struct Status {
  std::vector<PeerStatus> peers{};
  std::vector<StreamStatus> streams{};
  /// Connections to a listening port that failed or were turned away before they were connected.
  std::uint64_t rejected_connections = 0;
  std::string last_rejection{};  ///< What was wrong with the latest of them.
  /// The memory of the payload pools.
  std::uint64_t pool_bytes = 0;
  /// The counts of the streams that are no longer kept, so that a sum over both lists never falls.
  /// There is an entry for each of up to 256 names, and one without a name for the rest.
  std::vector<StreamStatus> forgotten{};
};

}  // namespace framewire

#pragma pop_macro("Status")
