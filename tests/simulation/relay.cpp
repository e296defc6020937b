#include "simulation/relay.hpp"

#include "support/must.hpp"

namespace framewire::simulation {

void Relay::work() {
  while (held_ || (held_ = from_.next())) {
    if (!pass_on(*held_)) return;
    held_.reset();
  }
}

bool Relay::pass_on(ReceiverEvent& event) {
  if (const auto* change = std::get_if<StreamEvent>(&event)) {
    const StreamInfo& info = *change->stream;
    const bool begins =
        change->change == StreamChange::added || change->change == StreamChange::resumed;
    if (!source_) source_ = info.source;
    if (!begins || info.source != source_) return true;
    if (stream_ && lineage_.is_same_stream(info.lineage)) return true;
    lineage_ = info.lineage;
    stream_.reset();
    stream_ = test::must(to_.add_stream({.name = info.name,
                                         .format = info.format,
                                         .slow_receiver = manner_,
                                         .depth = 3,
                                         .lineage = lineage_}));
  } else if (const auto* gap = std::get_if<Gap>(&event)) {
    if (is_passed_on(*gap->stream)) test::must(stream_->skip(gap->count, gap->reason));
  } else if (auto* arrival = std::get_if<Arrival>(&event)) {
    if (!is_passed_on(*arrival->stream)) return true;
    const auto sent = stream_->send(std::move(arrival->payload));
    if (!sent && sent.error().code() == Errc::full) return false;
    if (test::must(sent) != arrival->sequence) throw std::runtime_error("a relay has lost count");
  }
  return true;
}

}  // namespace framewire::simulation
