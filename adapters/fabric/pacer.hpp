#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "adapter/data_path.hpp"

namespace framewire::detail::fabric {

/// Decides when a path is polled next: at once while things happen, and less often the longer the
/// bulk lane has been quiet. The express lane does not quicken the pace, so that a connection
/// which carries only audio costs little more than an idle one.
class Pacer {
 public:
  enum class Need : std::uint8_t {
    /// Only a poll moves or notices the traffic that is expected.
    polling,
    /// A descriptor announces work, or none is expected. Polls are for the provider's upkeep.
    upkeep,
  };

  /// An operation was posted or has completed.
  void note_traffic(Lane lane) noexcept {
    stirred_ = true;
    bulk_stirred_ = bulk_stirred_ || lane == Lane::bulk;
  }

  /// Whether there has been traffic since next_poll().
  [[nodiscard]] bool stirred() const noexcept { return stirred_; }

  Instant next_poll(Instant now, Need need) noexcept {
    using namespace std::chrono_literals;
    if (std::exchange(bulk_stirred_, false)) bulk_quiet_since_ = now;
    if (std::exchange(stirred_, false)) return now;
    const Duration quiet = now - bulk_quiet_since_;
    return now + (need == Need::polling ? std::clamp<Duration>(quiet / 64, 50us, 2ms)
                                        : std::clamp<Duration>(quiet / 2, 2ms, 100ms));
  }

 private:
  bool stirred_ = false;
  bool bulk_stirred_ = true;  // So that a new path connects briskly.
  Instant bulk_quiet_since_;
};

}  // namespace framewire::detail::fabric
