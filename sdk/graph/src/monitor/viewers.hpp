#pragma once

#include <cstddef>
#include <string>
#include <vector>

#include "base/descriptor.hpp"
#include "framewire/time.hpp"
#include "monitor/http.hpp"

namespace framewire::detail::monitor {

/// The monitor's connections. None can make another wait, or hold more than one request and one
/// response in memory.
class Viewers {
 public:
  Viewers(int listener, Http& http) : listener_(listener), http_(&http) {}

  /// Waits until a socket is ready or `timeout` has passed, and takes one step with each.
  void serve(Duration timeout);

 private:
  struct Viewer {
    Descriptor socket;
    Instant answered{};  // Or accepted.
    std::string input{};
    Http::Answer output{};
    std::size_t sent_bytes = 0;

    [[nodiscard]] bool has_work() const;
  };

  void admit();
  // These return false when the connection is over.
  bool step(Viewer& viewer);
  static bool receive(Viewer& viewer);
  static bool send(Viewer& viewer);

  int listener_;
  Http* http_;
  std::vector<Viewer> viewers_;
};

}  // namespace framewire::detail::monitor
