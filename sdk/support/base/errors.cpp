#include "base/errors.hpp"

#include <cerrno>
#include <system_error>

namespace framewire::detail {
namespace {

Errc code_of_errno(int number) {
  switch (number) {
    case EACCES:
    case EADDRINUSE:
    case EADDRNOTAVAIL:
    case EAFNOSUPPORT:
    case EMFILE:
    case ENFILE:
    case ENODEV:
    case ENOMEM:
    case EPERM: return Errc::unavailable;
    case ECONNABORTED:
    case ECONNREFUSED:
    case ECONNRESET:
    case EHOSTUNREACH:
    case ENETUNREACH:
    case ENOTCONN:
    case EPIPE:
    case ETIMEDOUT: return Errc::disconnected;
    default: return Errc::io;
  }
}

}  // namespace

Error system_error(std::string_view action, int number) {
  return fail(code_of_errno(number), "{}: {}", action, std::generic_category().message(number));
}

}  // namespace framewire::detail
