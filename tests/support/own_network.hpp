#pragma once

#include <net/if.h>
#include <sched.h>
#include <sys/ioctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <stdexcept>
#include <string_view>

namespace framewire::test {

/// Moves this thread, and all that it starts, to a network that has nothing but loopback, and to
/// the other new `namespaces`. Returns false, with nothing changed, where that is not allowed.
inline bool enter_own_network(int namespaces = 0) {
  if (::unshare(namespaces | CLONE_NEWNET | (::geteuid() == 0 ? 0 : CLONE_NEWUSER)) != 0) {
    return false;
  }
  ifreq request{};
  std::string_view("lo").copy(request.ifr_name, 2);
  request.ifr_flags = IFF_UP;
  const int socket = ::socket(AF_INET, SOCK_DGRAM | SOCK_CLOEXEC, 0);
  const bool is_up = ::ioctl(socket, SIOCSIFFLAGS, &request) == 0;
  ::close(socket);
  if (!is_up) throw std::runtime_error("cannot bring up loopback in a new network namespace");
  return true;
}

}  // namespace framewire::test
