#pragma once

#include <string>
#include <string_view>

#include "base/descriptor.hpp"
#include "framewire/result.hpp"

namespace framewire::detail::monitor {

/// A listening socket that never blocks.
struct Listener {
  Descriptor socket;
  std::string host;  ///< As the user wrote it.
  std::string url;
  bool loopback = false;

  /// Takes `ADDRESS:PORT`, `[IPV6]:PORT`, or a port alone for loopback.
  static Result<Listener> open(std::string_view where);

  /// Whether to answer a request with this Host header. On loopback, a foreign name means that a
  /// web site has pointed its own name here to read the monitor through the operator's browser.
  [[nodiscard]] bool answers_to(std::string_view host_header) const;
};

}  // namespace framewire::detail::monitor
