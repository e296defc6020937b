#pragma once

#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <set>
#include <string>
#include <variant>
#include <vector>

#include "common/sharing.hpp"
#include "framewire/receiver.hpp"
#include "source/inbox.hpp"
#include "source/timeline.hpp"

namespace framewire::gst {

/// Why a source has no payload to play.
enum class Lull : std::uint8_t { quiet, no_stream, interrupted, ended };

/// The receiver that the sources with one URL share. It deals each stream to one of their inboxes,
/// and declines those that none of them wants. Safe to call from any thread.
class Inlet {
 public:
  static Result<std::shared_ptr<Inlet>> open(Groundwork groundwork);
  explicit Inlet(Groundwork groundwork) : groundwork_(std::move(groundwork)) {}

  [[nodiscard]] const Groundwork& groundwork() const { return groundwork_; }
  [[nodiscard]] Anchors& anchors() { return anchors_; }

  void add(Inbox& inbox);
  void remove(Inbox& inbox);

  /// Opens the port if it is not open, and returns the URLs that it listens at. This is apart from
  /// open() so that a pipeline's sources are all there when the first stream is offered.
  Result<std::vector<std::string>> listen();

  std::variant<Letter, Lull> take(Inbox& inbox, Duration timeout);
  void set_interrupted(Inbox& inbox, bool interrupted);

  /// Whether any source has been dealt a stream.
  [[nodiscard]] bool has_dealt() const;
  /// "\"video\" (1080p50 ...), ...": the streams that were declined last, for messages.
  [[nodiscard]] std::string declined() const;
  [[nodiscard]] Status status() const;

 private:
  // On the I/O thread; all but admit() have the mutex.
  bool admit(const StreamInfo& stream, StreamIntake& intake);
  Inbox* deal(const StreamInfo& stream);
  void on(Arrival& arrival);
  void on(Gap& gap);
  void on(StreamEvent& event);
  void on(ConnectionEvent& event);
  void on(const auto& /*other*/) {}
  static void vacate(Inbox& inbox, bool finished);

  Groundwork groundwork_;
  Anchors anchors_;

  mutable std::mutex mutex_;  // Never held while the receiver is called.
  std::vector<Inbox*> inboxes_;
  std::set<PeerId> offering_;  // Connected senders that have offered a stream.
  std::deque<std::string> declined_;
  bool has_dealt_ = false;

  mutable std::mutex receiver_mutex_;
  std::optional<Receiver> receiver_;  // Last, so that its callbacks end first.
};

}  // namespace framewire::gst
