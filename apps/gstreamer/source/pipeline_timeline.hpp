#pragma once

#include <mutex>
#include <string_view>

#include "framewire/timeline.hpp"

namespace framewire::gst {

/// From senders' timestamps to running time, for the elements that share a receiver and a pipeline,
/// so that their streams stay in step. Safe to call from any thread.
class PipelineTimeline {
 public:
  PipelineTimeline(Duration latency, bool resync)
      : timeline_({.live = resync,
                   .slack = latency / 2,
                   .max_late = latency,
                   .max_early = latency,
                   .may_run_ahead = true}) {}

  Placement place(const TimelineArrival& arrival) {
    const std::lock_guard lock(mutex_);
    return timeline_.place(arrival);
  }

  void forget(std::string_view stream) {
    const std::lock_guard lock(mutex_);
    timeline_.forget(stream);
  }

 private:
  std::mutex mutex_;
  Timeline timeline_;
};

}  // namespace framewire::gst
