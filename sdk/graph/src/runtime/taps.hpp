#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <mutex>
#include <shared_mutex>
#include <utility>

#include "framewire/graph/graph.hpp"

namespace framewire::detail {

/// The functions that see every frame of a graph. Thread-safe.
class Taps {
 public:
  using Tap = std::function<void(const graph::Frame&)>;

  graph::TapId add(Tap tap) {
    const graph::TapId id{++last_id_};
    if (tap) change([&] { taps_.emplace(id, std::move(tap)); });
    return id;
  }

  void remove(graph::TapId id) {
    change([&] { taps_.erase(id); });
  }

  void show(const graph::Frame& frame) {
    if (!has_any_) return;
    // A shared mutex favours its readers, so they queue behind a change that is waiting for it.
    if (is_changing_) std::unique_lock(change_mutex_).unlock();
    const std::shared_lock lock(taps_mutex_);
    for (const auto& [id, tap] : taps_) tap(frame);
  }

 private:
  void change(const auto& edit) {
    const std::lock_guard turn(change_mutex_);
    is_changing_ = true;
    const std::lock_guard lock(taps_mutex_);
    is_changing_ = false;
    edit();
    has_any_ = !taps_.empty();
  }

  std::atomic<std::uint64_t> last_id_ = 0;
  std::atomic<bool> has_any_ = false;
  std::atomic<bool> is_changing_ = false;
  std::mutex change_mutex_;
  std::shared_mutex taps_mutex_;
  std::map<graph::TapId, Tap> taps_;
};

}  // namespace framewire::detail
