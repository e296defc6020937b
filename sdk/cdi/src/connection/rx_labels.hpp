#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "cdi_avm_api.h"
#include "framewire/receiver_events.hpp"
#include "media/repacker.hpp"

namespace framewire::detail::cdi_api {

/// Whether a stream's payloads must pass a Repacker before a CDI program can read them.
bool needs_repacking(const StreamInfo& stream);

/// Says why the program's RAW or AVM receiver could make nothing of a stream, and what would help.
Result<void> check_readable(const StreamInfo& stream, CdiConnectionProtocolType protocol);

/// What a CDI program calls the streams that arrive. Those of a sender that knows nothing of CDI
/// get a config made from their format, once that is repacked, and an identifier: the one that
/// their source's stream of that name had, if no other has taken it, or else the lowest free one.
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
  std::uint16_t claim_identifier(const StreamInfo& stream);

  std::map<StreamId, Label> labels_;
  /// Who had each identifier last. It outlasts the labels, but is no longer than they once were.
  std::map<std::uint16_t, std::pair<SourceId, std::string>> holders_;
};

}  // namespace framewire::detail::cdi_api
