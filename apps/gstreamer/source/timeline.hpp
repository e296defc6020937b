#pragma once

#include <atomic>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <utility>

#include "framewire/stream_info.hpp"
#include "framewire/time.hpp"

// From senders' timestamps to a pipeline's running time. Nothing here reads a clock.
namespace framewire::gst {

/// What is added to a sender's timestamps. Its streams share one, and so stay in step.
using Anchor = std::shared_ptr<std::atomic<Duration>>;

/// The newest anchor of each sender in each pipeline. Safe to call from any thread.
class Anchors {
 public:
  using Key = std::pair<PeerId, const void*>;

  /// The newest one if it `fits`, or else a new one at `offset`.
  Anchor choose(Key key, Duration offset, const std::function<bool(const Anchor&)>& fits);

 private:
  std::mutex mutex_;
  std::map<Key, Anchor::weak_type> newest_;
};

/// What a timeline needs to know of a payload.
struct Landing {
  StreamId stream{};
  Anchors::Key origin{};
  Timestamp timestamp{};
  Duration duration{};
  Duration arrived{};  ///< In running time.
  bool after_gap = false;
  /// The pipeline is holding the sender up, so lateness says nothing about the sender's clock.
  bool held_up = false;
};

struct Placement {
  Duration running_time{};
  bool discontinuous = false;
};

/// Places the payloads of one source. They keep their spacing, from the moment the first arrived,
/// and never go back. With `resync`, that gives way when they would otherwise miss the present.
class Timeline {
 public:
  Timeline(Anchors& anchors, Duration latency, bool resync)
      : anchors_(anchors), latency_(latency), resync_(resync) {}

  Placement place(const Landing& landing);

 private:
  /// A run of payloads that all came too late.
  struct LateSpell {
    Duration began;
    Duration least;
  };

  [[nodiscard]] bool breaks_off(const Landing& landing, Duration time) const;
  void drop_anchor(const Landing& landing, Duration time);
  void follow_drift(const Landing& landing, Duration time);

  Anchors& anchors_;
  Duration latency_;
  bool resync_;

  Anchor anchor_;
  std::optional<LateSpell> late_;
  // Of the last payload.
  std::optional<StreamId> stream_;
  Duration offset_{};
  Duration time_{};
  Duration arrived_{};
  Duration start_{};
  Duration end_{};
};

}  // namespace framewire::gst
