#pragma once

#include <gst/base/gstbasesrc.h>

#include <optional>

#include "framewire/time.hpp"

namespace framewire::gst {

/// Tells downstream that a source has nothing to play. A pipeline plays only when each of its sinks
/// has had something, so a source without a stream would otherwise hold up those that have one.
class GapFiller {
 public:
  explicit GapFiller(GstBaseSrc* source) : source_(source) {}

  /// Sends a gap up to this running time. From the streaming thread.
  void fill_until(Duration running_time);

 private:
  bool begin();

  GstBaseSrc* source_;
  std::optional<Duration> filled_until_;
};

}  // namespace framewire::gst
