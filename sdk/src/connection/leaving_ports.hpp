#pragma once

#include <condition_variable>
#include <memory>
#include <mutex>
#include <vector>

#include "connection/kind.hpp"

namespace framewire::detail {

/// A port with the plan that it depends on.
struct OpenPort {
  std::shared_ptr<PortPlan> plan;
  std::unique_ptr<Port> port;
};

/// Keeps ports for the moment that their goodbyes take. A socket that closes at once may reset its
/// connection, and the peer would take that for a crash.
class LeavingPorts final : public Worker {
 public:
  using Worker::Worker;

  /// Tells the port to leave.
  void add(OpenPort open);

  /// Off the loop: waits until all have left, which is within 200 ms.
  void wait();

  Instant step(Instant now) override;

 private:
  struct Entry {
    OpenPort open;
    Instant deadline;
  };

  std::mutex mutex_;
  std::condition_variable emptied_;
  std::vector<Entry> entries_;
};

}  // namespace framewire::detail
