#include "common/boundary.hpp"

#include <array>

#include "cdi_logger_api.h"

namespace framewire::detail::cdi_api {
namespace {

// By status.
constexpr std::array<const char*, kCdiStatusRetry + 1> kStatusTexts{
    "ok",
    "fatal error",
    "out of memory",
    "not initialised",
    "past its maximum latency",
    "no such handle",
    "wrong parameter",
    "not connected",
    "the queue is full",
    "wrong kind of connection",
    "the payload is damaged",
    "RAW and AVM do not mix",
    "cannot create the log",
    "cannot create a thread",
    "shutting down",
    "wrong direction for this connection",
    "cannot learn the port",
    "not ready",
    "sending failed",
    "a resource has run out",
    "cannot open",
    "the connection exists already",
    "wrong scatter-gather list",
    "the endpoint changed state",
    "the buffer is too small",
    "a payload is missing",
    "past a limit",
    "recoverable error",
    "CloudWatch is absent",
    "CloudWatch is throttling",
    "CloudWatch refuses the credentials",
    "nothing to do",
    "the adapter exists already",
    "no such profile",
    "a probe packet has a wrong checksum",
    "a probe packet has a wrong size",
    "the receiver has no room for payloads",
    "the profile exists already",
    "the payload is malformed",
    "cannot load a library",
    "a library lacks a symbol",
    "a library has the wrong version",
    "try again"};
static_assert(kStatusTexts.back() != nullptr);

CdiReturnStatus status_of(Errc code) {
  switch (code) {
    case Errc::invalid_argument:
    case Errc::unsupported: return kCdiStatusInvalidParameter;
    case Errc::limit_exceeded: return kCdiStatusArraySizeExceeded;
    case Errc::unavailable: return kCdiStatusOpenFailed;
    case Errc::full: return kCdiStatusQueueFull;
    case Errc::timed_out: return kCdiStatusRetry;
    case Errc::closed: return kCdiStatusShuttingDown;
    case Errc::refused:
    case Errc::disconnected: return kCdiStatusNotConnected;
    case Errc::malformed: return kCdiStatusInvalidPayload;
    case Errc::io: break;
  }
  return kCdiStatusFatal;
}

}  // namespace

CdiReturnStatus refuse(CdiReturnStatus status, std::string_view reason) noexcept {
  CdiLogger(CdiLoggerThreadLogGet(), kLogComponentGeneric, kLogError, nullptr, 0, "%.*s",
            static_cast<int>(reason.size()), reason.data());
  return status;
}

CdiReturnStatus refuse(const Error& error) noexcept {
  // Back-pressure is no fault, and programs spin on it.
  if (error.code() == Errc::full) return kCdiStatusQueueFull;
  return refuse(status_of(error.code()), error.message());
}

}  // namespace framewire::detail::cdi_api

const char* CdiCoreStatusToString(CdiReturnStatus status) {
  using framewire::detail::cdi_api::kStatusTexts;
  const auto index = static_cast<std::size_t>(status);
  return index < kStatusTexts.size() ? kStatusTexts[index] : "unknown status";
}
