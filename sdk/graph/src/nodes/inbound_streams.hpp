#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>

#include "framewire/graph/node.hpp"
#include "nodes/coverage.hpp"
#include "nodes/receive_tally.hpp"

namespace framewire::detail {

/// A stream that a `receive` node has made a track of.
struct Inbound {
  graph::TrackRef track{};
  PeerId sender{};
  std::string name{};  ///< At its sender.
  /// That of the stream whose name it took after a crash, until its own first payload.
  std::optional<Coverage> before_crash{};
  Coverage coverage{};
  ReceiveTally::Row row = 0;
  Instant heard{};
  std::uint64_t lost = 0;
  bool orphaned = false;  ///< Its sender is gone, so a new stream may take its name.
  bool ended = false;     ///< With `stay`: kept until it is known whether its sender is leaving.
};

/// Gives each stream a track with a name of its own: the first free one of NAME, NAME#2 and so on.
class InboundStreams {
 public:
  /// Ends an orphan that holds the name, or the stream that this one follows at its sender.
  Inbound& add(graph::Context& context, const StreamInfo& stream, graph::Pace pace);
  void end(graph::Context& context, StreamId stream);

  [[nodiscard]] Inbound* find(StreamId stream);
  [[nodiscard]] std::map<StreamId, Inbound>& all() noexcept { return streams_; }

 private:
  std::map<StreamId, Inbound> streams_;
  std::map<std::string, StreamId> names_;
};

}  // namespace framewire::detail
