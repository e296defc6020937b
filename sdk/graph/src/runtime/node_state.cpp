#include "runtime/node_state.hpp"

namespace framewire::detail {

using graph::NodeState;

bool NodeStateTracker::flowed(graph::TrackId track) {
  if (state_ == NodeState::running) return false;
  const std::lock_guard lock(mutex_);
  const bool resumed = stalls_.erase(track) != 0;
  settle();
  return resumed;
}

bool NodeStateTracker::stall(graph::TrackId track, std::string_view cause) {
  const std::lock_guard lock(mutex_);
  const bool is_new = stalls_.insert_or_assign(track, std::string(cause)).second;
  settle();
  return is_new;
}

// The state stays as it is: only a frame shows that a node runs again.
void NodeStateTracker::forget(graph::TrackId track) {
  const std::lock_guard lock(mutex_);
  stalls_.erase(track);
}

void NodeStateTracker::set_trouble(std::string_view cause) {
  const std::lock_guard lock(mutex_);
  trouble_ = cause;
  if (!cause.empty()) settle();
}

void NodeStateTracker::fail(const Error& error) {
  const std::lock_guard lock(mutex_);
  enter(NodeState::failed, error.message());
}

void NodeStateTracker::finish() {
  const std::lock_guard lock(mutex_);
  enter(NodeState::finished, {});
}

void NodeStateTracker::describe(graph::NodeStatus& status) const {
  const std::lock_guard lock(mutex_);
  status.state = state_;
  status.cause = cause_;
}

void NodeStateTracker::settle() {
  if (!trouble_.empty()) {
    enter(NodeState::stalled, trouble_);
  } else if (!stalls_.empty()) {
    enter(NodeState::stalled, stalls_.begin()->second);
  } else {
    enter(NodeState::running, {});
  }
}

void NodeStateTracker::enter(NodeState state, std::string_view cause) {
  if (state_ == NodeState::failed || state_ == NodeState::finished) return;
  cause_ = cause;
  if (state_.exchange(state) == state) return;
  const LogLevel level = state == NodeState::failed    ? LogLevel::error
                         : state == NodeState::stalled ? LogLevel::warning
                                                       : LogLevel::info;
  control_.publish({.node = node_, .level = level, .state = state, .text = cause_});
}

}  // namespace framewire::detail
