#pragma once

#include <sys/types.h>

#include <string_view>
#include <vector>

#include "framewire/result.hpp"
#include "net/url.hpp"

namespace framewire::detail::shm {

/// Whom one end shares memory with: its own user, and those that the URL's allow_uid= names.
class Users {
 public:
  static Result<Users> of(const Url& url);

  /// Asks the kernel who is at the other end of a local socket. `peer` and `self` are the two
  /// ends' roles, for the error.
  Result<void> admit(int socket, std::string_view peer, std::string_view self) const;

 private:
  bool anyone_ = false;
  std::vector<uid_t> others_;
};

}  // namespace framewire::detail::shm
