#pragma once

#include <chrono>
#include <optional>
#include <string_view>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "framewire/time.hpp"

namespace framewire::gst {

inline Instant now() { return std::chrono::steady_clock::now(); }

/// How long an element has been without its peer, held against the `timeout` property.
class Absence {
 public:
  explicit Absence(Duration timeout) : timeout_(timeout) {}

  void end() { since_.reset(); }

  /// Notes that the peer is missing now, and returns for how long it has been.
  Duration note() {
    if (!since_) since_ = now();
    return now() - *since_;
  }

  /// Notes the same, and fails once that has lasted too long.
  Result<void> check(std::string_view missing) {
    if (note() < timeout_ || timeout_ == Duration{}) return {};
    return detail::fail(Errc::timed_out, "timed out after {} without {}",
                        detail::describe_duration(timeout_), missing);
  }

 private:
  Duration timeout_;
  std::optional<Instant> since_;
};

}  // namespace framewire::gst
