#pragma once

#include <chrono>
#include <string>

#include "adapters/verbs/port_finder.hpp"

// The devices that tests/guest/with-rdma has named.

namespace framewire::detail::verbs {

/// Long enough for an emulated guest on a busy host. A healthy run never waits it out.
inline constexpr auto kPatience = std::chrono::seconds(60);

/// For a test that expects no loss: a starved guest is slow to acknowledge, but not dead.
inline constexpr RetryPolicy kPatientRetry{.ack_timeout = 19, .retries = 6};

enum class Side : std::uint8_t { near, far };

const Verbs& system_verbs();

/// The two sides are one device if only one is named.
std::string device_on(Side side);
OpenPort open_port_on(Side side);

/// "verbs://127.0.0.1:`port`?device=...", with kPatientRetry. The control channel stays on
/// loopback, so that this also works on InfiniBand without IPoIB.
std::string url_on(Side side, std::uint16_t port = 0);

/// Whether the network is the guest's, which a test may break.
bool in_guest();

/// Changes the guest's network for as long as it lives.
class NetworkChange : Pinned {
 public:
  NetworkChange(const std::string& command, std::string undo);
  ~NetworkChange();

 private:
  std::string undo_;
};

/// Runs a shell command, in the guest only. Throws if it fails.
void run_in_guest(const std::string& command);

}  // namespace framewire::detail::verbs

#define SKIP_OUTSIDE_GUEST() \
  if (!in_guest()) GTEST_SKIP() << "it breaks the network, which is done only in the guest"
