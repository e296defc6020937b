// The words for the public enumerations, as logs and reports show them.

#include "framewire/engine.hpp"
#include "framewire/sender.hpp"

namespace framewire {

std::string_view to_string(LogLevel level) noexcept {
  switch (level) {
    case LogLevel::debug: return "debug";
    case LogLevel::info: return "info";
    case LogLevel::warning: return "warning";
    case LogLevel::error: return "error";
  }
  return "unknown";
}

std::string_view to_string(ConnectionState state) noexcept {
  switch (state) {
    case ConnectionState::connecting: return "connecting";
    case ConnectionState::connected: return "connected";
    case ConnectionState::degraded: return "degraded";
    case ConnectionState::disconnected: return "disconnected";
    case ConnectionState::refused: return "refused";
    case ConnectionState::finished: return "finished";
  }
  return "unknown";
}

std::string_view to_string(Outcome outcome) noexcept {
  switch (outcome) {
    case Outcome::delivered: return "delivered";
    case Outcome::late: return "late";
    case Outcome::dropped: return "dropped";
    case Outcome::unconfirmed: return "unconfirmed";
  }
  return "unknown";
}

std::string_view to_string(DropReason reason) noexcept {
  switch (reason) {
    case DropReason::slow_receiver: return "slow_receiver";
    case DropReason::disconnected: return "disconnected";
    case DropReason::deadline: return "deadline";
    case DropReason::declined: return "declined";
    case DropReason::abandoned: return "abandoned";
    case DropReason::corrupt: return "corrupt";
    case DropReason::closed: return "closed";
  }
  return "unknown";
}

}  // namespace framewire
