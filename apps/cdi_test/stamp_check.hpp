#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "stamps.hpp"

namespace framewire::cdi_test {

/// Holds a stream's timestamps to one of cdi_test's rules: whichever they have kept to so far.
class StampCheck {
 public:
  StampCheck(Rational rate, const Format& format)
      : candidates_{{{rate, format, StampRule::exact}}, {{rate, format, StampRule::drifting}}} {}

  /// Payloads went unseen, so a rule that counts their samples has to find its origin again.
  void skip() {
    for (Candidate& candidate : candidates_) {
      if (candidate.clock.counts_samples()) candidate.origin_ns.reset();
    }
  }

  /// By how much the timestamp of the stream's payload `index` misses the nearest rule.
  std::int64_t error_ns(Timestamp timestamp, std::uint64_t index, std::uint64_t period,
                        std::uint64_t bytes) {
    for (Candidate& candidate : candidates_) candidate.measure(timestamp, index, period, bytes);
    const std::int64_t least_ns = std::ranges::min(candidates_, {}, &Candidate::miss_ns).error_ns;
    if (least_ns == 0)
      std::erase_if(candidates_, [](const auto& one) { return one.error_ns != 0; });
    return least_ns;
  }

 private:
  struct Candidate {
    void measure(Timestamp timestamp, std::uint64_t index, std::uint64_t period,
                 std::uint64_t bytes) {
      const std::uint64_t implied_ns =
          nanoseconds_of(timestamp) - clock.next_offset_ns(period, bytes);
      if (!origin_ns) {
        origin_ns = implied_ns;
        // Samples that were never seen leave the sender's rounding unknown.
        slack_ns = index != 0 && clock.counts_samples() ? 1 : 0;
      }
      error_ns = static_cast<std::int64_t>(implied_ns - *origin_ns);
      if (miss_ns() <= slack_ns) error_ns = 0;
    }

    [[nodiscard]] std::uint64_t miss_ns() const {
      const auto bits = static_cast<std::uint64_t>(error_ns);
      return error_ns < 0 ? 0 - bits : bits;
    }

    StreamClock clock;
    std::optional<std::uint64_t> origin_ns{};
    std::uint64_t slack_ns = 0;
    std::int64_t error_ns = 0;
  };

  std::vector<Candidate> candidates_;
};

}  // namespace framewire::cdi_test
