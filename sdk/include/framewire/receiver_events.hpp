#pragma once

#include <cstdint>
#include <memory>
#include <variant>

#include "framewire/connection.hpp"
#include "framewire/metadata.hpp"
#include "framewire/payload.hpp"
#include "framewire/statistics.hpp"
#include "framewire/stream_info.hpp"
#include "framewire/time.hpp"

namespace framewire {

/// A stream as it was when an event happened. It never changes: a new format makes a new one.
using StreamRef = std::shared_ptr<const StreamInfo>;

/// A whole payload. Its buffer is granted to the sender again when `payload` is dropped.
struct Arrival {
  StreamRef stream{};
  Payload payload{};
  std::uint64_t sequence = 0;
  Timestamp timestamp{};
  Metadata metadata{};
  /// The moment of the send call, on this host's clock.
  Instant sent_at{};
  /// By how much it missed its deadline; 0 if it did not.
  Duration late_by{};
  /// It is the first since its source's stream of this name began anew, so neither its sequence
  /// number nor its timestamp follows from the one before.
  bool discontinuity = false;
};

/// The first lines of a frame that is still landing; only those may be read. An Arrival or a Gap
/// follows for the same sequence number, unless its sender never returns.
struct Slice {
  StreamRef stream{};
  Payload payload{};
  std::uint64_t sequence = 0;
  Timestamp timestamp{};
  std::uint32_t lines = 0;
};

/// Payloads that will never arrive. What was sent before the receiver joined is no gap.
struct Gap {
  StreamRef stream{};
  std::uint64_t first_sequence = 0;
  std::uint64_t count = 0;
  DropReason reason{};
};

enum class StreamChange : std::uint8_t {
  added,           ///< Comes before the stream's other events.
  format_changed,  ///< Comes before the first payload with a new format or new attributes.
  ended,           ///< Comes last. A stream outlives a broken connection, and does not end then.
  /// Another sender has taken its source over. Let go of it as if it had ended: only `resumed` or
  /// `ended` can follow.
  superseded,
  /// Its sender has come back. Take it as if it were added, to the source that it now names.
  resumed,
};

struct StreamEvent {
  StreamRef stream{};
  StreamChange change = StreamChange::added;
};

/// Later releases may add kinds, so give a visitor a catch-all.
using ReceiverEvent = std::variant<Arrival, Slice, Gap, StreamEvent, ConnectionEvent>;

}  // namespace framewire
