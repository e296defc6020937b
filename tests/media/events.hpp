#pragma once

#include "framewire/frame_time.hpp"
#include "framewire/receiver_events.hpp"
#include "media/random.hpp"

// A receiver's events, made by hand.
namespace framewire::test::media {

/// A sender is a source of its own, unless it stands for another.
inline StreamRef make_stream(std::uint64_t id, std::string name, Format format,
                             std::uint64_t sender = 1, std::uint64_t source = 0) {
  return std::make_shared<const StreamInfo>(
      StreamInfo{.id = StreamId{id},
                 .sender = PeerId{sender},
                 .name = std::move(name),
                 .format = std::move(format),
                 .source = SourceId{source != 0 ? source : sender},
                 .incarnation = sender,
                 .lineage = {.origin = sender}});
}

inline Arrival make_arrival(const StreamRef& stream, std::int64_t sequence, Timestamp timestamp,
                            Bytes bytes = Bytes(4)) {
  const auto owner = std::make_shared<const Bytes>(std::move(bytes));
  const Segment segment(*owner);
  return {.stream = stream,
          .payload = Payload::wrap({&segment, 1}, owner),
          .sequence = static_cast<std::uint64_t>(sequence),
          .timestamp = timestamp};
}

}  // namespace framewire::test::media
