#pragma once

#include <sys/eventfd.h>

#include <cerrno>

#include "base/descriptor.hpp"
#include "base/errors.hpp"

namespace framewire::detail {

/// A descriptor that is readable from raise() until lower().
class EventFlag {
 public:
  static Result<EventFlag> create() {
    Descriptor descriptor(::eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK));
    if (!descriptor) return system_error("cannot make an event descriptor", errno);
    return EventFlag(std::move(descriptor));
  }

  void raise() const noexcept { ::eventfd_write(descriptor_.get(), 1); }
  void lower() const noexcept {
    eventfd_t count = 0;
    ::eventfd_read(descriptor_.get(), &count);
  }

  [[nodiscard]] int descriptor() const noexcept { return descriptor_.get(); }

 private:
  explicit EventFlag(Descriptor descriptor) noexcept : descriptor_(std::move(descriptor)) {}
  Descriptor descriptor_;
};

}  // namespace framewire::detail
