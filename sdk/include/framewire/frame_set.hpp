#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "framewire/export.hpp"
#include "framewire/receiver_events.hpp"
#include "framewire/time.hpp"

// Video frames with the audio and ancillary data of their time, matched by timestamp. The two
// classes here have no thread of their own, and one thread at a time may use each.
//
// Every payload that they hold, and every one in a FrameSet, keeps one of its stream's slots in
// the receiver: see StreamIntake::depth.
namespace framewire {

class Receiver;

namespace detail {
class FrameSources;
}

/// What one source has for the time of one frame.
struct FrameSet {
  /// The stream that sets the source's pace: its first of video, plain or compressed, with a rate.
  StreamRef source{};
  /// The frame's own, unless a FrameSynchronizer has moved its source onto the switcher's clock.
  Timestamp timestamp{};
  std::optional<Arrival> video{};
  /// These three go stream by stream, each stream in its own order.
  std::vector<Arrival> audio{};
  std::vector<Arrival> ancillary{};
  std::vector<Arrival> others{};  ///< Further streams of the source, such as a key.
  /// The streams of which all or part is lacking, `source` among them if the frame is.
  std::vector<StreamRef> missing{};
  /// `video` is the source's previous frame, and has that frame's timestamp.
  bool repeat = false;
  /// These payloads came after the set of their time had gone, and are all that this one holds.
  bool late = false;
};

enum class SetRole : std::uint8_t {
  awaited,     ///< A set waits for it, and names it if it is missing.
  occasional,  ///< Joins the set of its time if it comes first. For cues and the like.
  excluded,    ///< Its payloads are passed on as other events.
};

struct SetMembership {
  SetRole role = SetRole::awaited;
  /// The streams of a source that share a group make sets together.
  std::string group{};
};

struct SourceOptions {
  /// Asked once about each stream. Without it, all but raw streams are awaited, in one group.
  std::function<SetMembership(const StreamInfo&)> membership{};
  /// Gets every event but the payloads that go into sets, at once. It must not call the object
  /// that calls it. Without it they are dropped.
  std::function<void(ReceiverEvent)> on_other_event{};
  /// How far a timestamp may stray and still count as a frame's; at most a quarter of a frame.
  Duration tolerance = std::chrono::milliseconds(2);
};

struct FrameSetOptions {
  SourceOptions sources{};
  /// How long a frame waits for the rest of its set.
  Duration deadline = std::chrono::milliseconds(60);
  /// How long other payloads wait for their frame, before they go without it.
  Duration video_deadline = std::chrono::milliseconds(250);
  /// A set goes early once this many frames, or payloads of one other stream, are waiting. Both
  /// should be below the receiver's depth, or its sender stalls until the deadline.
  std::uint32_t max_held_frames = 6;
  std::uint32_t max_held_payloads = 56;
};

/// Hands over each set once it is whole or its deadline has passed. Every payload of a source
/// goes out exactly once, and never with a frame of another time.
class FRAMEWIRE_API FrameSetAssembler {
 public:
  explicit FrameSetAssembler(FrameSetOptions options = {});
  FrameSetAssembler(FrameSetAssembler&& other) noexcept;
  FrameSetAssembler& operator=(FrameSetAssembler&& other) noexcept;
  ~FrameSetAssembler();

  /// Takes a receiver's events until a set is due. Returns nothing after `timeout`, or when the
  /// receiver is closed and all sets are taken.
  std::optional<FrameSet> next(Receiver& receiver, Duration timeout = {});

  /// For an event loop of the application's own: push every event of one receiver, and after each,
  /// and at next_deadline(), pop until nothing is left. Popping at Instant::max() flushes.
  void push(ReceiverEvent event, Instant now);
  std::optional<FrameSet> pop(Instant now);
  [[nodiscard]] std::optional<Instant> next_deadline() const;

 private:
  FrameSetOptions options_;
  std::unique_ptr<detail::FrameSources> sources_;
};

/// For a switcher whose sources are locked to its clock, and which needs their payloads untouched.
/// It holds what is not yet asked for, and the last frame of each source. For sources that run
/// free, see av::TimeBaseCorrector.
class FRAMEWIRE_API FrameSynchronizer {
 public:
  explicit FrameSynchronizer(SourceOptions options = {});
  FrameSynchronizer(FrameSynchronizer&& other) noexcept;
  FrameSynchronizer& operator=(FrameSynchronizer&& other) noexcept;
  ~FrameSynchronizer();

  /// Takes a receiver's events until has_all(time) or `timeout`, and returns sets_at(time).
  std::vector<FrameSet> sets_at(Receiver& receiver, Timestamp time, Duration timeout);

  /// For an event loop of the application's own: push every event of one receiver.
  void push(ReceiverEvent event);

  /// Whether there is a source, and none has anything more to come for `time`.
  [[nodiscard]] bool has_all(Timestamp time) const;

  /// One set for each connected source, in the order in which they first appeared, with the frame
  /// that is current at `time`, or else a repeat of the one before, if there was any. Older
  /// payloads are discarded. A source whose timestamps are nowhere near `time`, such as a file, is
  /// played as it comes.
  std::vector<FrameSet> sets_at(Timestamp time);

  /// How many payloads missed their turn: their time was never asked for, or before they came.
  [[nodiscard]] std::uint64_t discarded() const noexcept { return discarded_; }

 private:
  std::unique_ptr<detail::FrameSources> sources_;
  std::uint64_t discarded_ = 0;
};

}  // namespace framewire
