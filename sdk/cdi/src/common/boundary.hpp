#pragma once

#include <exception>
#include <new>
#include <string_view>

#include "cdi_status.h"
#include "framewire/result.hpp"

namespace framewire::detail::cdi_api {

/// A null C string is an empty one.
inline std::string_view text_of(const char* text) { return text == nullptr ? "" : text; }

/// Puts why a call failed in the calling thread's log, and returns `status`.
CdiReturnStatus refuse(CdiReturnStatus status, std::string_view reason) noexcept;
CdiReturnStatus refuse(const Error& error) noexcept;

/// Runs the body of a C function, which no exception may leave.
template <typename Body>
CdiReturnStatus guarded(Body body) noexcept {
  try {
    return body();
  } catch (const std::bad_alloc&) {
    return kCdiStatusNotEnoughMemory;
  } catch (const std::exception& exception) {
    return refuse(kCdiStatusAllocationFailed, exception.what());
  }
}

/// The same for a function that returns whether it worked.
template <typename Body>
bool succeeds(Body body) noexcept {
  return guarded([&] { return body() ? kCdiStatusOk : kCdiStatusNonFatal; }) == kCdiStatusOk;
}

}  // namespace framewire::detail::cdi_api
