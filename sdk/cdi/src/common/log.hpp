#pragma once

#include <array>
#include <atomic>
#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "base/pinned.hpp"
#include "cdi_log_api.h"
#include "common/handles.hpp"
#include "framewire/result.hpp"

namespace framewire::detail::cdi_api {

/// The global log or a connection's: a destination, and the messages that it wants.
/// Safe to use from any thread.
class Log : Pinned {
 public:
  /// Standard output, at kLogInfo.
  Log();

  /// A log that starts with the global one's settings, and without a `method` writes where it does.
  static Result<std::shared_ptr<Log>> open(const CdiLogMethodData* method,
                                           CdiConnectionHandle connection);

  static std::shared_ptr<Log> global();
  /// Null brings back standard output.
  static void set_global(std::shared_ptr<Log> log);

  /// The global log, unless `handle` names another.
  static std::shared_ptr<Log> find(CdiLogHandle handle);

  [[nodiscard]] CdiConnectionHandle connection() const { return connection_; }

  // `component` must be below kLogComponentLast.
  [[nodiscard]] bool has(CdiLogComponent component) const { return enabled_[component]; }
  void enable(CdiLogComponent component, bool enabled) { enabled_[component] = enabled; }
  void set_level(CdiLogComponent component, CdiLogLevel level) { levels_[component] = level; }

  [[nodiscard]] bool wants(CdiLogComponent component, CdiLogLevel level) const;

  /// Writes a message if it is wanted, filling in its connection and user parameter.
  void write(CdiLogMessageCbData message) const;

 private:
  CdiConnectionHandle connection_ = nullptr;
  CdiLogCallbackData callback_{};
  std::shared_ptr<std::FILE> file_;
  std::array<std::atomic<bool>, kLogComponentLast> enabled_{};
  std::array<std::atomic<CdiLogLevel>, kLogComponentLast> levels_{};
};

/// The connections' own logs.
using Logs = Handles<CdiLogHandle, Log>;

/// A message's level, source and lines, without a last newline.
std::string render(const CdiLogMessageCbData& message);

}  // namespace framewire::detail::cdi_api
