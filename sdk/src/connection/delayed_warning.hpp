#pragma once

#include <string>

#include "base/logger.hpp"
#include "io/loop.hpp"

namespace framewire::detail {

/// A warning that is logged only if it has not been destroyed by its time.
class DelayedWarning final : public Worker {
 public:
  DelayedWarning(Loop& loop, const Logger& logger, Duration delay)
      : Worker(loop), logger_(logger), due_(loop.now() + delay) {}

  Instant step(Instant now) override {
    if (now < due_) return due_;
    logger_.write(LogLevel::warning, "{}", text);
    return kNever;
  }

  std::string text;

 private:
  const Logger& logger_;
  Instant due_;
};

}  // namespace framewire::detail
