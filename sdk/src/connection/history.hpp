#pragma once

#include <cstddef>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <utility>

#include "framewire/statistics.hpp"

namespace framewire::detail {

/// How much of the past a Status shows.
inline constexpr std::size_t kEndedStreamsKept = 256;
inline constexpr std::size_t kDepartedPeersKept = 64;

/// Appends an item. Beyond `most` it takes out the oldest, and returns that.
template <typename T>
std::optional<T> remember(std::deque<T>& history, T item, std::size_t most) {
  history.push_back(std::move(item));
  if (history.size() <= most) return std::nullopt;
  std::optional<T> oldest(std::move(history.front()));
  history.pop_front();
  return oldest;
}

/// Status::forgotten.
class ForgottenStreams {
 public:
  void add(const StreamStatus& stream) {
    const bool has_entry = by_name_.size() < kEndedStreamsKept || by_name_.contains(stream.name);
    StreamStatus& sum = by_name_[has_entry ? stream.name : ""];
    if (has_entry) {
      sum.name = stream.name;
      sum.format = stream.format;
    }
    sum.ended = true;
    sum.delivered += stream.delivered;
    sum.late += stream.late;
    sum.dropped += stream.dropped;
    sum.unconfirmed += stream.unconfirmed;
    sum.bytes += stream.bytes;
    sum.copied_bytes += stream.copied_bytes;
  }

  void add_status(Status& status) const {
    for (const auto& [name, sum] : by_name_) status.forgotten.push_back(sum);
  }

 private:
  std::map<std::string, StreamStatus> by_name_;
};

}  // namespace framewire::detail
