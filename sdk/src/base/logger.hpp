#pragma once

#include <fmt/core.h>

#include <functional>
#include <string_view>
#include <utility>

#include "base/text.hpp"
#include "framewire/engine.hpp"

namespace framewire::detail {

/// Passes printable lines to the application's callback. Safe to call from any thread.
class Logger {
 public:
  using Sink = std::function<void(LogLevel, std::string_view)>;

  Logger() = default;
  Logger(Sink sink, LogLevel least) : sink_(std::move(sink)), least_(least) {}

  template <typename... Args>
  void write(LogLevel level, fmt::format_string<Args...> format, Args&&... args) const {
    if (!sink_ || level < least_) return;
    sink_(level, printable(fmt::format(format, std::forward<Args>(args)...)));
  }

 private:
  Sink sink_;
  LogLevel least_ = LogLevel::info;
};

}  // namespace framewire::detail
