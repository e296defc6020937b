#pragma once

#include <list>

#include "sender/destination_ports.hpp"

namespace framewire::detail {

/// A sender on its I/O thread: its streams, and its destinations.
class Dispatcher : Pinned {
 public:
  Dispatcher(EngineCore& engine, Loop& loop, Background& background, SharedSenderState& shared);

  StreamTable& streams() noexcept { return streams_; }
  Result<PeerId> add_destination(const std::vector<PlannedUrl>& urls);
  Result<void> remove_destination(PeerId peer);

  /// Ends every connection and stream at once.
  void leave();
  LeavingPorts& leaving_ports() noexcept { return leaving_; }

  [[nodiscard]] Result<void> check_connected() const;
  [[nodiscard]] std::vector<std::string> listening() const;
  [[nodiscard]] Status status() const;

 private:
  void publish_plans();

  SharedSenderState& shared_;
  PortContext context_;
  StreamTable streams_;
  Rejections rejections_;
  LeavingPorts leaving_;
  std::list<DestinationPorts> destinations_;
};

}  // namespace framewire::detail
