#pragma once

#include <cstdint>
#include <map>
#include <optional>

#include "cdi_avm_api.h"
#include "framewire/receiver_events.hpp"

namespace framewire::detail::cdi_api {

/// What a CDI program calls the streams that arrive. Those of a sender that knows nothing of CDI
/// get the lowest free identifier, and a config made from their format.
class RxLabels {
 public:
  struct Label {
    StreamRef stream{};
    std::optional<std::uint16_t> identifier{};  ///< A RAW stream has none.
    std::optional<CdiAvmConfig> config{};
  };

  /// Valid until the next call.
  const Label& of(const StreamRef& stream);
  void forget(StreamId stream) { labels_.erase(stream); }

 private:
  [[nodiscard]] std::uint16_t free_identifier() const;

  std::map<StreamId, Label> labels_;
};

}  // namespace framewire::detail::cdi_api
