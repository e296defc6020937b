#include "framewire/result.hpp"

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

}  // namespace framewire
