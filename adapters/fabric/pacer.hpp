#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <utility>

#include "adapter/data_path.hpp"

namespace framewire::detail::fabric {

/// Decides when a path is polled next: at once while things happen, and less often the longer ago
/// the last frame was. Audio and heartbeats do not quicken the pace, so that a connection which
/// carries nothing else costs little.
class Pacer {
 public:
  enum class Need : std::uint8_t {
    /// Only a poll moves or notices the traffic that is expected.
    polling,
    /// A descriptor announces work, or none is expected. Polls are for the provider's upkeep.
    upkeep,
  };

  /// An operation was posted or has completed.
  void note_traffic() noexcept { stirred_ = true; }

  /// An operation was posted or has landed.
  void note_cargo(Lane lane, bool is_write, std::uint64_t bytes) noexcept {
    if (lane == Lane::bulk && (is_write || bytes > kLongestHeartbeatBytes)) saw_frame_ = true;
    if (lane == Lane::bulk && is_write) saw_write_ = true;
  }

  /// Whether frames follow each other without a lull. A software provider's peer pays for every
  /// waking, which would then cost a tenth of the throughput.
  bool is_in_burst(Instant now, bool bytes_moved) noexcept {
    if (now >= burst_end_) writes_in_burst_ = 0;
    if (saw_write_ || bytes_moved) burst_end_ = now + kLongestLull;
    writes_in_burst_ += std::exchange(saw_write_, false) ? 1U : 0U;
    return writes_in_burst_ >= kLeastBurstWrites;
  }

  /// A frame is still on its way. An emulated write moves only when polled, and shows nothing.
  void note_unfinished_frame() noexcept { saw_frame_ = true; }

  /// Whether there has been traffic since next_poll().
  [[nodiscard]] bool stirred() const noexcept { return stirred_; }

  Instant next_poll(Instant now, Need need) noexcept {
    using namespace std::chrono_literals;
    if (std::exchange(saw_frame_, false)) last_frame_ = now;
    if (std::exchange(stirred_, false)) return now;
    const Duration quiet = now - last_frame_;
    return now + (need == Need::polling ? std::clamp<Duration>(quiet / 64, 50us, 2ms)
                                        : std::clamp<Duration>(quiet / 2, 2ms, 100ms));
  }

 private:
  static constexpr std::uint64_t kLongestHeartbeatBytes = 512;
  static constexpr Duration kLongestLull = std::chrono::milliseconds(1);
  static constexpr std::uint64_t kLeastBurstWrites = 3;

  bool stirred_ = false;
  bool saw_frame_ = true;  // So that a new path connects briskly.
  bool saw_write_ = false;
  Instant last_frame_;
  Instant burst_end_;
  std::uint64_t writes_in_burst_ = 0;
};

}  // namespace framewire::detail::fabric
