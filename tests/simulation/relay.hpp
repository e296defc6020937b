#pragma once

#include <optional>

#include "framewire/framewire.hpp"

namespace framewire::simulation {

/// Passes on the stream of its first source, as docs/api.md says that a relay should.
class Relay {
 public:
  Relay(Receiver from, Sender to, SlowReceiver manner)
      : from_(std::move(from)), to_(std::move(to)), manner_(manner) {}

  /// Does what can be done without waiting.
  void work();

 private:
  [[nodiscard]] bool is_passed_on(const StreamInfo& stream) const {
    return stream.source == source_ && stream.lineage.is_same_stream(lineage_);
  }
  /// False if it has to be offered again.
  bool pass_on(ReceiverEvent& event);

  Receiver from_;
  Sender to_;
  SlowReceiver manner_;
  std::optional<ReceiverEvent> held_;
  std::optional<SourceId> source_;
  std::optional<Stream> stream_;
  Lineage lineage_;
};

}  // namespace framewire::simulation
