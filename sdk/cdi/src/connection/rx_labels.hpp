#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "cdi_avm_api.h"
#include "framewire/receiver_events.hpp"
#include "media/repacker.hpp"

namespace framewire::detail::cdi_api {

/// Whether a stream's payloads must pass a Repacker before a CDI program can read them.
bool needs_repacking(const StreamInfo& stream);

/// Says why the program's RAW or AVM receiver could make nothing of a stream, and what would help.
Result<void> check_readable(const StreamInfo& stream, CdiConnectionProtocolType protocol);

/// What a CDI program calls the streams that arrive. Those of a sender that knows nothing of CDI
/// get the lowest free identifier, and a config made from their format, once that is repacked.
class RxLabels {
 public:
  struct Label {
    StreamRef stream{};
    std::optional<std::uint16_t> identifier{};  ///< A RAW stream has none.
    std::optional<CdiAvmConfig> config{};
    std::optional<Repacker> repacker{};
  };

  /// Valid until the next call.
  Label& of(const StreamRef& stream);
  void forget(StreamId stream) { labels_.erase(stream); }

 private:
  [[nodiscard]] std::uint16_t free_identifier() const;

  std::map<StreamId, Label> labels_;
};

}  // namespace framewire::detail::cdi_api
