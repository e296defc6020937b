#include "nodes/inbound_streams.hpp"

#include <fmt/core.h>

#include <utility>

namespace framewire::detail {

Inbound& InboundStreams::add(graph::Context& context, const StreamInfo& stream, graph::Pace pace) {
  Inbound inbound{.sender = stream.sender, .name = stream.name};
  std::string name = stream.name;
  for (int number = 2; names_.contains(name); ++number) {
    const StreamId holder = names_.at(name);
    const Inbound& old = streams_.at(holder);
    const bool follows =
        old.sender == stream.sender && holder < stream.id && old.name == stream.name;
    if (old.orphaned && !old.ended) inbound.before_crash = old.before_crash.value_or(old.coverage);
    if (old.orphaned || old.ended || follows) {
      end(context, holder);
    } else {
      name = fmt::format("{}#{}", stream.name, number);
    }
  }
  inbound.track = context.add_track({{}, name, stream.format, stream.attributes, pace});
  names_[name] = stream.id;
  return streams_[stream.id] = std::move(inbound);
}

void InboundStreams::end(graph::Context& context, StreamId stream) {
  const auto ended = streams_.extract(stream);
  if (!ended) return;
  context.end_track(ended.mapped().track);
  names_.erase(ended.mapped().track->name);
}

Inbound* InboundStreams::find(StreamId stream) {
  const auto found = streams_.find(stream);
  return found != streams_.end() ? &found->second : nullptr;
}

}  // namespace framewire::detail
