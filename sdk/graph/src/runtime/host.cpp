#include "runtime/host.hpp"

#include <algorithm>
#include <exception>
#include <set>
#include <type_traits>
#include <utility>

#include "base/errors.hpp"

namespace framewire::detail {

using graph::TrackChange;
using graph::TrackRef;

NodeHost::NodeHost(GraphControl& control, std::string name, std::unique_ptr<graph::Node> node)
    : control_(control),
      name_(std::move(name)),
      traits_(node->traits()),
      state_(control, name_),
      node_(std::move(node)) {}

/// Calls the node, which may be the application's own and may throw.
template <typename Call>
void NodeHost::guarded(Call call) {
  Result<void> result;
  try {
    if constexpr (std::is_void_v<decltype(call())>) {
      call();
    } else {
      result = call();
    }
  } catch (const std::exception& exception) {
    result = fail(Errc::io, "node \"{}\" failed: {}", name_, exception.what());
  } catch (...) {
    result = fail(Errc::io, "node \"{}\" failed with an unknown exception", name_);
  }
  if (result) return;
  state_.fail(result.error());
  control_.fail(result.error());
}

graph::NodeStatus NodeHost::status() const {
  graph::NodeStatus status{.name = name_, .type = std::string(traits_.type), .outputs = outputs()};
  state_.describe(status);
  if (opened_) node_->describe(status);
  return status;
}

void NodeHost::connect(Edge& edge, NodeHost& consumer) {
  edge.consumer = &consumer;
  edge.input = consumer.open_inputs_++;
  if (edge.input == 0) ++consumer.holds_;
  edges_.push_back(&edge);
}

bool NodeHost::open() {
  guarded([this] { return node_->open(*this); });
  opened_ = !state_.failed();
  if (opened_) control_.node_opened(*node_);
  return opened_;
}

bool NodeHost::start() {
  consumers_block_ = std::any_of(edges_.begin(), edges_.end(), [](const Edge* edge) {
    return edge->consumer->traits_.may_block || edge->consumer->consumers_block_;
  });
  guarded([this] { return node_->start(); });
  return !state_.failed();
}

void NodeHost::launch(bool run) {
  if (!opened_) return;
  if (open_inputs_ == 0 && traits_.has_inputs) guarded([this] { node_->on_inputs_ended(); });
  const auto work = [this] {
    guarded([this] { return node_->run(); });
    release();
  };
  // The system may have no thread to give.
  if (run && traits_.has_thread) guarded([&] { thread_ = std::thread(work); });
  if (!thread_.joinable()) release();
}

void NodeHost::join() {
  if (thread_.joinable()) thread_.join();
}

TrackRef NodeHost::add_track(graph::Track track) {
  track.id = control_.next_track_id();
  return publish(std::move(track), TrackChange::added);
}

TrackRef NodeHost::change_track(graph::Track track) {
  if (!owns(&track)) return std::make_shared<const graph::Track>(std::move(track));
  return publish(std::move(track), TrackChange::changed);
}

void NodeHost::stall_track(const TrackRef& track, std::string_view cause) {
  if (owns(track.get()) && state_.stall(track->id, cause)) {
    announce(track, TrackChange::stalled, cause);
  }
}

void NodeHost::end_track(const TrackRef& track) {
  {
    const std::lock_guard lock(outputs_mutex_);
    if (!track || outputs_.erase(track->id) == 0) return;
  }
  state_.forget(track->id);
  announce(track, TrackChange::ended);
}

void NodeHost::emit_frame(const graph::Frame& frame) {
  if (!owns(frame.track.get())) return;
  if (state_.flowed(frame.track->id)) announce(frame.track, TrackChange::resumed);
  for (Edge* edge : edges_) {
    if (!edge->carries(*frame.track)) continue;
    edge->frames.fetch_add(1, std::memory_order_relaxed);
    edge->bytes.fetch_add(frame.payload.size_bytes(), std::memory_order_relaxed);
    edge->consumer->take_frame(edge->input, frame);
  }
  control_.taps().show(frame);  // Last, so that it adds nothing to the frame's latency.
}

// Each is asked once: the ways to a node double wherever links part and meet again.
bool NodeHost::wait_for_consumers() {
  std::set<const NodeHost*> asked;
  for (std::vector<const NodeHost*> pending{this}; !pending.empty() && !stopping();) {
    const NodeHost* producer = pending.back();
    pending.pop_back();
    for (const Edge* edge : producer->edges_) {
      NodeHost* consumer = edge->consumer;
      if (!asked.insert(consumer).second) continue;
      consumer->guarded([consumer] { consumer->node_->wait_ready(); });
      pending.push_back(consumer);
    }
  }
  return !stopping();
}

void NodeHost::report(LogLevel level, std::string text) {
  control_.publish({.node = name_, .level = level, .text = std::move(text)});
}

void NodeHost::report(ConnectionState peer, std::string text) {
  const bool healthy = peer == ConnectionState::connected || peer == ConnectionState::finished;
  const LogLevel level = healthy ? LogLevel::info : LogLevel::warning;
  control_.publish({.node = name_, .level = level, .connection = peer, .text = std::move(text)});
}

// Consumers would get a frame of a track that they have never been told of.
bool NodeHost::owns(const graph::Track* track) {
  if (track != nullptr) {
    const std::lock_guard lock(outputs_mutex_);
    if (outputs_.contains(track->id)) return true;
  }
  guarded([&] {
    return fail(Errc::invalid_argument,
                "node \"{}\" uses a track \"{}\" that it has not added, or has ended", name_,
                track != nullptr ? track->name : "");
  });
  return false;
}

TrackRef NodeHost::publish(graph::Track track, TrackChange change) {
  if (traits_.has_inputs && !traits_.keeps_lineage) track.lineage.reset();
  auto shared = std::make_shared<const graph::Track>(std::move(track));
  {
    const std::lock_guard lock(outputs_mutex_);
    outputs_[shared->id] = shared;
  }
  announce(shared, change);
  return shared;
}

void NodeHost::announce(const TrackRef& track, TrackChange change, std::string_view cause) {
  for (Edge* edge : edges_) {
    if (edge->carries(*track)) edge->consumer->take_track(edge->input, track, change, cause);
  }
}

void NodeHost::take_track(graph::Input input, const TrackRef& track, TrackChange change,
                          std::string_view cause) {
  const std::lock_guard lock(input_mutex_);
  if (state_.failed()) return;
  if (change == TrackChange::stalled && !traits_.survives_stalls) state_.stall(track->id, cause);
  if (change == TrackChange::ended) state_.forget(track->id);
  guarded([&] { return node_->on_track(input, track, change); });
}

void NodeHost::take_frame(graph::Input input, const graph::Frame& frame) {
  const std::lock_guard lock(input_mutex_);
  if (state_.failed()) return;
  state_.flowed(frame.track->id);
  guarded([&] { return node_->on_frame(input, frame); });
}

void NodeHost::end_input() {
  if (!opened_) return;
  {
    const std::lock_guard lock(input_mutex_);
    if (--open_inputs_ != 0) return;
    guarded([this] { node_->on_inputs_ended(); });
  }
  release();
}

void NodeHost::release() {
  if (--holds_ != 0) return;
  guarded([this] { return node_->finish(); });
  for (const TrackRef& track : outputs()) end_track(track);
  state_.finish();
  for (Edge* edge : edges_) edge->consumer->end_input();
  control_.node_finished();
}

std::vector<TrackRef> NodeHost::outputs() const {
  const std::lock_guard lock(outputs_mutex_);
  std::vector<TrackRef> tracks;
  tracks.reserve(outputs_.size());
  for (const auto& [id, track] : outputs_) tracks.push_back(track);
  return tracks;
}

}  // namespace framewire::detail
