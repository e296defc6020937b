#include "base/random.hpp"

#include <sys/random.h>

#include <cerrno>
#include <system_error>

namespace framewire::detail {

std::uint64_t random_bits() {
  std::uint64_t bits = 0;
  while (::getrandom(&bits, sizeof bits, 0) < 0) {
    if (errno != EINTR) throw std::system_error(errno, std::generic_category(), "getrandom");
  }
  return bits;
}

}  // namespace framewire::detail
