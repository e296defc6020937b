#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "framewire/timeline.hpp"
#include "receiver/notice.hpp"

namespace framewire::detail {

/// Holds a receiver's events so that each stream's payloads leave at the pace of their timestamps.
///
/// A payload that came as fast as any of its stream lately did waits for the whole delay, and a
/// slower one that much less. So no clocks need agree, and nothing waits longer than the delay.
/// A stream's events keep their order, and a connection's events their place among its sender's.
/// A source's streams begin only after those that they replace have gone.
class DelayLine {
 public:
  explicit DelayLine(Duration delay) noexcept : delay_(delay) {}

  void push(Notice notice, Instant now);

  /// The next event that is due. Popping at Instant::max() flushes.
  std::optional<Notice> pop(Instant now);
  [[nodiscard]] std::optional<Instant> next_deadline() const noexcept;

 private:
  struct StreamPace {
    PeerId sender{};
    /// Its own, since a stream is smoothed however far it runs ahead of its fellows. What is late
    /// for long is still late, so it never steps.
    Timeline timeline{{.max_late = kForever}};
    Instant last_due{};
  };

  struct Waiting {
    Instant due{};
    std::uint64_t serial = 0;
    Notice notice{};

    static bool leaves_after(const Waiting& left, const Waiting& right) noexcept;
  };

  Instant schedule(const ConnectionEvent& event, Instant now);
  template <typename Event>
  Instant schedule(const Event& event, Instant now);

  Duration delay_;
  std::vector<Waiting> heap_;
  std::uint64_t serial_ = 0;
  std::unordered_map<StreamId, StreamPace> streams_;
};

}  // namespace framewire::detail
