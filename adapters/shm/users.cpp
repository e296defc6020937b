#include "adapters/shm/users.hpp"

#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <limits>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail::shm {

Result<Users> Users::of(const Url& url) {
  Users users;
  const auto option = url.option("allow_uid");
  users.anyone_ = option && lower_case(*option) == "any";
  if (!option || users.anyone_) return users;
  for (std::size_t start = 0; start <= option->size();) {
    const std::string_view item = option->substr(start, option->find(',', start) - start);
    const auto uid = parse_unsigned(item);
    if (!uid || *uid >= std::numeric_limits<uid_t>::max()) {
      return fail(Errc::invalid_argument,
                  "allow_uid is '{}', not any or user ids such as 1000,1001", printable(*option));
    }
    users.others_.push_back(static_cast<uid_t>(*uid));
    start += item.size() + 1;
  }
  return users;
}

Result<void> Users::admit(int socket, std::string_view peer, std::string_view self) const {
  ucred credentials{};
  socklen_t length = sizeof credentials;
  if (::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &credentials, &length) != 0) {
    return system_error("cannot learn the peer's user", errno);
  }
  if (anyone_ || credentials.uid == ::geteuid() ||
      std::find(others_.begin(), others_.end(), credentials.uid) != others_.end()) {
    return {};
  }
  return fail(Errc::refused,
              "the {0} runs as user {1} and the {2} as user {3}; to share memory between them, add "
              "allow_uid={1} to the {2}'s URL",
              peer, credentials.uid, self, ::geteuid());
}

}  // namespace framewire::detail::shm
