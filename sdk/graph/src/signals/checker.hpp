#pragma once

#include <optional>
#include <string>
#include <vector>

#include "framewire/graph/track.hpp"
#include "framewire/pool.hpp"
#include "signals/bars.hpp"

namespace framewire::detail {

/// Checks one track's frames against the pattern, the bars or the tone. The signals describe
/// themselves, so it also works behind a transport that carries no attributes.
class SignalChecker {
 public:
  struct Verdict {
    std::string fault{};        ///< Empty for a correct frame.
    std::uint64_t missing = 0;  ///< Frames before it whose loss nobody has reported.
  };

  Result<Verdict> check(const graph::Frame& frame);

 private:
  Verdict check_tone(Segment bytes, const graph::Frame& frame);
  Result<Verdict> check_bars(Segment bytes, const graph::Frame& frame);
  Result<void> draw_bars(const VideoFormat& format, Timestamp timestamp);
  /// `position` and `length` count frames or samples.
  Verdict check_order(std::int64_t position, std::int64_t length, const graph::Frame& frame);

  std::vector<std::byte> gathered_;
  std::optional<std::int64_t> expected_;
  VideoFormat bars_format_;
  std::optional<Bars> bars_;
  std::optional<Pool> pool_;
  Payload reference_;
};

}  // namespace framewire::detail
