#include "base/locked_memory.hpp"

#include <sys/resource.h>

#include <cerrno>
#include <fstream>
#include <string>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail {
namespace {

std::uint64_t pinned_bytes() {
  std::ifstream status("/proc/self/status");
  std::string word;
  while (status >> word && word != "VmPin:") {
  }
  std::uint64_t kibibytes = 0;
  status >> kibibytes;
  return kibibytes * 1024;
}

}  // namespace

std::optional<std::uint64_t> locked_memory_limit() {
  rlimit limit{};
  if (::getrlimit(RLIMIT_MEMLOCK, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) {
    return std::nullopt;
  }
  return limit.rlim_cur;
}

bool is_locked_memory_failure(int number) {
  // The kernel says EPERM for a limit of zero, and ENOMEM for any other.
  return (number == ENOMEM || number == EPERM) && locked_memory_limit().has_value();
}

Error pinning_error(std::string_view action, std::uint64_t bytes, int number) {
  const std::optional<std::uint64_t> limit = locked_memory_limit();
  if (!limit || !is_locked_memory_failure(number)) return system_error(action, number);
  const std::uint64_t needed = pinned_bytes() + bytes;
  const std::string need = needed > *limit ? describe_bytes(needed) : "more";
  return fail(Errc::unavailable,
              "{}: the locked-memory limit is {}, and this process needs {}; raise it with "
              "`ulimit -l unlimited`, systemd's LimitMEMLOCK=infinity or Docker's "
              "--ulimit memlock=-1",
              action, describe_bytes(*limit), need);
}

}  // namespace framewire::detail
