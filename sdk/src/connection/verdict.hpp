#pragma once

#include "framewire/sender.hpp"

namespace framewire::detail {

/// What became of a payload.
struct Verdict {
  Outcome outcome = Outcome::unconfirmed;
  DropReason reason{};
  Duration latency{};
  Duration late_by{};

  static Verdict dropped(DropReason reason) { return {Outcome::dropped, reason}; }
  static Verdict arrived(Duration latency, Duration late_by) {
    return {late_by > Duration{} ? Outcome::late : Outcome::delivered, {}, latency, late_by};
  }
};

}  // namespace framewire::detail
