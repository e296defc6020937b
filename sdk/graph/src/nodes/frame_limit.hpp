#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "framewire/graph/track.hpp"

namespace framewire::detail {

/// Counts the frames of the first video track, or without one of the first track. It goes by name,
/// so the count carries on when a source returns.
class FrameLimit {
 public:
  explicit FrameLimit(std::optional<std::uint64_t> limit) noexcept : limit_(limit) {}

  void add(const graph::Track& track) {
    const bool video = std::holds_alternative<VideoFormat>(track.format);
    if (counts_video_ || (name_ && !video)) return;
    name_ = track.name;
    counts_video_ = video;
    count_ = 0;
  }

  [[nodiscard]] bool counts(const graph::Track& track) const { return track.name == name_; }
  void count(const graph::Track& track) { count_ += counts(track) ? 1U : 0U; }
  [[nodiscard]] bool counts_video() const noexcept { return counts_video_; }
  [[nodiscard]] bool reached() const noexcept { return limit_ && count_ >= *limit_; }

  [[nodiscard]] double progress() const noexcept {
    return limit_ > 0U ? static_cast<double>(count_) / static_cast<double>(*limit_) : 0;
  }

 private:
  std::optional<std::uint64_t> limit_;
  std::optional<std::string> name_;
  bool counts_video_ = false;
  std::uint64_t count_ = 0;
};

}  // namespace framewire::detail
