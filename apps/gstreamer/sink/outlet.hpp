#pragma once

#include <gst/gst.h>

#include <map>
#include <memory>
#include <mutex>
#include <set>
#include <string>

#include "common/handles.hpp"
#include "common/sharing.hpp"
#include "framewire/sender.hpp"

namespace framewire::gst {

/// The sender that the sinks with one URL share. Safe to call from any thread.
class Outlet {
 public:
  static Result<std::shared_ptr<Outlet>> open(Groundwork groundwork);
  Outlet(Groundwork groundwork, Sender sender);

  [[nodiscard]] const Groundwork& groundwork() const { return groundwork_; }
  [[nodiscard]] Sender& sender() { return sender_; }

  /// Reserves the first free one of "audio", "audio2" and so on.
  std::string claim_name(const std::string& kind);
  /// Reserves this very name.
  Result<void> claim_exactly(const std::string& name);
  void release_name(const std::string& name);

  /// The TAI time at which the running time of `element` was 0. Sinks of one pipeline get the very
  /// same answer, which keeps their streams in step.
  Timestamp origin_of(GstElement* element);

  std::optional<std::string> take_warning();

 private:
  Groundwork groundwork_;
  Sender sender_;
  std::mutex mutex_;
  std::set<std::string> names_;
  /// When each pipeline clock read 0. The clocks are only told apart, never used through this.
  std::map<const GstClock*, Timestamp> epochs_;
};

}  // namespace framewire::gst
