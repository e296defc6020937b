#pragma once

#include <fmt/core.h>

#include <cstdio>
#include <memory>
#include <string>
#include <string_view>

#include "framewire/result.hpp"
#include "plan.hpp"

namespace framewire::cdi_test {

/// Writes whole lines to standard output or a file. Copies share the file, and may be used from
/// different threads.
class Log {
 public:
  static Result<Log> open(const LogPlan& plan);

  /// The log of one connection, whose lines are led by its name.
  [[nodiscard]] Result<Log> of_connection(const std::string& name) const;
  /// Where the library's own lines go.
  [[nodiscard]] Result<Log> of_library() const;

  template <typename... Args>
  void write(Severity severity, fmt::format_string<Args...> format, Args&&... args) const {
    if (severity <= plan_->level)
      write_line(severity, fmt::format(format, std::forward<Args>(args)...));
  }

  /// Results, which reach standard output as well as a file, whatever the level.
  void print(std::string_view lines) const;

 private:
  explicit Log(const LogPlan& plan) : plan_(&plan) {}

  [[nodiscard]] Result<Log> moved_to(const std::string& path) const;
  void write_line(Severity severity, std::string_view text) const;

  const LogPlan* plan_;
  std::string path_;
  std::string prefix_;
  std::shared_ptr<std::FILE> file_;  // Null for standard output.
};

}  // namespace framewire::cdi_test
