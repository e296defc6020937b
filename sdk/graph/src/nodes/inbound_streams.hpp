#pragma once

#include <cstdint>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "framewire/graph/node.hpp"
#include "nodes/coverage.hpp"
#include "nodes/receive_counts.hpp"

namespace framewire::detail {

/// A stream that a `receive` node has made a track of.
struct Inbound {
  StreamRef stream{};
  graph::TrackRef track{};
  ReceiveCounts::Row row{};
  Coverage coverage{};
  Instant heard{};
  std::uint64_t next_sequence = 0;
  graph::Loss lost{};  ///< Since its last frame.

  bool is_away = false;      ///< Its sender is not connected, or has been superseded.
  bool is_released = false;  ///< The stream is over, and the track waits for a successor.
  bool is_whole = false;     ///< Its sender has ended it.
  bool has_tail = false;     ///< It has come as far as the last frame of a limit.
  /// When a successor that may lack this stream began.
  std::optional<Instant> succeeded_at{};
};

/// The tracks of a `receive` node. A source keeps its track names when its sender is replaced. A
/// new source gets the first of NAME, NAME#2 and so on whose sender is not there.
class InboundStreams {
 public:
  InboundStreams(graph::Context& context, ReceiveCounts& counts, graph::Pace pace) noexcept
      : context_(context), counts_(counts), pace_(pace) {}

  /// For a stream that is added or resumed. It gets its predecessor's very track if it carries on
  /// that one's payloads, and otherwise a new one of that name.
  Inbound& add(const StreamRef& stream, Instant now);
  void change(Inbound& inbound, const StreamRef& stream);
  /// The stream has ended or is superseded. Its track stays for now.
  void release(Inbound& inbound, Instant now);
  /// If its sender had vanished with payloads still to come, that counts as a loss.
  void end(StreamId stream);
  /// Counts a stream that never had a track, and tells the consumers of the loss.
  void count_declined(const StreamStatus& stream, const std::string& sender_name);
  /// Stalls the tracks that have fallen silent, and ends those that nobody carries on.
  void watch(Instant now);

  /// Null also if it has been released.
  [[nodiscard]] Inbound* find(StreamId stream);
  [[nodiscard]] std::map<StreamId, Inbound>& all() noexcept { return streams_; }

 private:
  [[nodiscard]] graph::Track track_of(const StreamInfo& stream, std::string name) const;
  std::string choose_name(const StreamInfo& stream);
  void note_successor(SourceId source, PeerId successor, Instant now);

  graph::Context& context_;
  ReceiveCounts& counts_;
  graph::Pace pace_;
  std::map<StreamId, Inbound> streams_;
  std::map<std::string, StreamId> holders_;  // By track name.
  std::map<std::pair<SourceId, std::string>, std::string> numbered_names_;
  std::deque<StreamId> released_;
};

}  // namespace framewire::detail
