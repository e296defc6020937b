#include "adapters/fabric/library.hpp"

#include <rdma/fi_errno.h>

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "adapters/fabric/signal_guard.hpp"
#include "base/errors.hpp"

namespace framewire::detail::fabric {
namespace {

// Asked for less, the efa provider leaves RDMA off on its first two generations of device.
// Asked for 1.20 or more, libfabric fills structures that are longer than in older headers.
constexpr std::uint32_t kNewestApi = FI_VERSION(1, 18);

Result<Functions> bind_functions(const SharedLibrary& file) {
  Functions functions;
  FRAMEWIRE_TRY(file.bind(functions.version, "fi_version"));
  FRAMEWIRE_TRY(file.bind(functions.getinfo, "fi_getinfo"));
  FRAMEWIRE_TRY(file.bind(functions.dupinfo, "fi_dupinfo"));
  FRAMEWIRE_TRY(file.bind(functions.freeinfo, "fi_freeinfo"));
  FRAMEWIRE_TRY(file.bind(functions.fabric, "fi_fabric"));
  FRAMEWIRE_TRY(file.bind(functions.strerror, "fi_strerror"));
  return functions;
}

Errc code_of_status(int number) {
  switch (number) {
    case FI_ECANCELED:
    case FI_ECONNABORTED:
    case FI_ECONNREFUSED:
    case FI_ECONNRESET:
    case FI_EHOSTUNREACH:
    case FI_ENETUNREACH:
    case FI_ENOTCONN:
    case FI_ESHUTDOWN:
    case FI_ETIMEDOUT: return Errc::disconnected;
    case FI_EADDRINUSE:
    case FI_EADDRNOTAVAIL:
    case FI_EMFILE:
    case FI_ENODATA:
    case FI_ENODEV:
    case FI_ENOMEM: return Errc::unavailable;
    case FI_ENOSYS:
    case FI_EOPNOTSUPP: return Errc::unsupported;
    default: return Errc::io;
  }
}

}  // namespace

Result<std::shared_ptr<const Library>> Library::load(const std::string& path) {
  const SignalGuard guard;
  Result<SharedLibrary> file = SharedLibrary::open(path.empty() ? "libfabric.so.1" : path);
  const Result<Functions> functions = file ? bind_functions(*file) : file.error();
  if (!functions) {
    return fail(Errc::unavailable,
                "{}; install libfabric (Debian's libfabric1, or AWS's EFA installer), or give its "
                "path in LibraryPaths::libfabric or its directory in LD_LIBRARY_PATH",
                functions.error().message());
  }
  return std::make_shared<const Library>(*std::move(file), *functions);
}

Library::Library(SharedLibrary file, const Functions& functions)
    : file_(std::move(file)), functions_(functions) {}

std::uint32_t Library::api_version() const { return std::min(version(), kNewestApi); }

Error Library::error(std::string_view action, long status) const {
  const int number = static_cast<int>(std::labs(status));
  return fail(code_of_status(number), "{}: {}", action, functions_.strerror(number));
}

Result<void> Library::check(std::string_view action, long status) const {
  if (status < 0) return error(action, status);
  return {};
}

std::string describe_version(std::uint32_t version) {
  return fmt::format("{}.{}", FI_MAJOR(version), FI_MINOR(version));
}

}  // namespace framewire::detail::fabric
