#pragma once

#include <map>
#include <optional>
#include <utility>

#include "framewire/graph/node.hpp"

namespace framewire::detail {

/// Which input of a failover is on air. It is told the time, and decides only when a frame comes.
class FailoverChoice {
 public:
  explicit FailoverChoice(Duration revert_after) noexcept : revert_after_(revert_after) {}

  [[nodiscard]] graph::Input active() const noexcept { return active_; }

  /// A frame has come, after which the input counts as healthy for `silence`.
  void heard(graph::Input input, Instant now, Duration silence) {
    // The first input has that long to show up, or whichever frame came first would decide.
    if (!std::exchange(has_begun_, true)) health_.try_emplace(0, Health{now, now + silence});
    Health& health = health_[input];
    if (now > health.until) health.since = now;
    health.until = now + silence;
  }

  /// Returns whether the input takes over with the frame that it has now.
  bool offer(graph::Input input, Instant now) {
    if (input == active_ || !is_healthy(input, now)) return false;
    const bool takes_over = is_healthy(active_, now)
                                ? input < active_ && now - health_[input].since >= revert_after_
                                : first_healthy(now) == input;
    if (takes_over) active_ = input;
    return takes_over;
  }

  /// The input is known to have stalled or ended.
  void lost(graph::Input input) { health_[input] = {}; }

  [[nodiscard]] bool is_healthy(graph::Input input, Instant now) const {
    const auto health = health_.find(input);
    return health != health_.end() && now <= health->second.until;
  }

  [[nodiscard]] std::optional<graph::Input> first_healthy(Instant now) const {
    for (const auto& [input, health] : health_) {
      if (now <= health.until) return input;
    }
    return std::nullopt;
  }

 private:
  struct Health {
    Instant since = Instant::min();
    Instant until = Instant::min();
  };

  Duration revert_after_;
  std::map<graph::Input, Health> health_;
  graph::Input active_ = 0;
  bool has_begun_ = false;
};

}  // namespace framewire::detail
