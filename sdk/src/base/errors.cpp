#include "base/errors.hpp"

#include <cerrno>
#include <system_error>

namespace framewire {

std::string_view to_string(Errc code) noexcept {
  switch (code) {
    case Errc::invalid_argument: return "invalid argument";
    case Errc::limit_exceeded: return "limit exceeded";
    case Errc::unsupported: return "unsupported";
    case Errc::unavailable: return "unavailable";
    case Errc::full: return "full";
    case Errc::timed_out: return "timed out";
    case Errc::closed: return "closed";
    case Errc::refused: return "refused";
    case Errc::disconnected: return "disconnected";
    case Errc::malformed: return "malformed";
    case Errc::io: return "I/O error";
  }
  return "unknown";
}

namespace detail {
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

}  // namespace detail
}  // namespace framewire
