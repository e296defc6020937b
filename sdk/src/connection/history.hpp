#pragma once

#include <cstddef>
#include <deque>
#include <utility>

namespace framewire::detail {

/// How much of the past a Status shows.
inline constexpr std::size_t kEndedStreamsKept = 256;
inline constexpr std::size_t kDepartedPeersKept = 64;

/// Appends an item, and forgets the oldest beyond `most`.
template <typename T>
void remember(std::deque<T>& history, T item, std::size_t most) {
  history.push_back(std::move(item));
  if (history.size() > most) history.pop_front();
}

}  // namespace framewire::detail
