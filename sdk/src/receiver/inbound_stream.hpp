#pragma once

#include <array>
#include <optional>

#include "connection/verdict.hpp"
#include "receiver/receiver_desk.hpp"

namespace framewire::detail {

/// One stream at a receiver, across connections, paths and formats. It passes on the first copy of
/// each payload, in order, and names what is missing.
///
/// A sender sends every open payload in order on each path, so whatever lies before a payload has
/// either arrived or never will, and nothing needs to be held back.
class InboundStream : Pinned {
 public:
  /// One format of the stream.
  struct Version {
    StreamRef info;
    std::uint32_t revision = 0;
  };

  InboundStream(const Notifier& notifier, const StreamInfo& info);

  /// Where a stream stands in a source.
  struct Place {
    SourceId source{};
    std::uint64_t incarnation = 0;
    std::shared_ptr<const InboundStream> predecessor;  ///< The source's last stream of this name.
  };

  /// Tells the application of the stream, which starts at `first_sequence` unless it carries on
  /// from its predecessor.
  void begin(const Version& version, std::uint64_t first_sequence, const Place& place);
  void supersede();
  void resume(const Place& place);
  /// The application takes a further version.
  void accept() noexcept { status_.declined.clear(); }
  void decline(const Version& version, std::string_view reason);

  Verdict deliver(const Version& version, Arrival arrival, const Verdict& verdict,
                  DropReason skipped);
  Verdict lose(std::uint64_t sequence, DropReason reason, DropReason skipped);
  void show(const Version& version, Slice slice, DropReason skipped);
  void count_copy(std::uint64_t bytes) noexcept { status_.copied_bytes += bytes; }
  void end(std::uint64_t next_sequence, DropReason skipped);

  [[nodiscard]] StreamId id() const noexcept { return status_.id; }
  [[nodiscard]] const std::string& name() const noexcept { return status_.name; }
  [[nodiscard]] bool has_begun() const noexcept { return current_.has_value(); }
  [[nodiscard]] bool is_superseded() const noexcept { return status_.superseded; }
  [[nodiscard]] bool is_current() const noexcept { return !has_ended() && !is_superseded(); }
  [[nodiscard]] bool has_ended() const noexcept { return status_.ended; }
  [[nodiscard]] StreamStatus status() const;

  /// With StreamIntake::confirms, the first payload that the application has yet to confirm.
  std::uint64_t first_unconfirmed = 0;

 private:
  /// Payloads that did not simply arrive in time.
  struct Exception {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
    Verdict verdict;
  };

  void enter(const Place& place, StreamChange change);
  void skip_to(std::uint64_t sequence, DropReason reason);
  void switch_to(const Version& version);
  void note(const Exception& exception);
  /// What became of a payload that has come again.
  [[nodiscard]] Verdict recall(std::uint64_t sequence, Duration latency) const;

  const Notifier& notifier_;
  std::optional<Version> current_;  // Empty until the application has been told of the stream.
  std::uint64_t first_sequence_ = 0;
  std::uint64_t expected_ = 0;
  bool is_discontinuous_ = false;  // Until the next payload.
  std::uint32_t shown_lines_ = 0;  // Of the payload that is expected.
  std::array<Exception, 64> exceptions_{};
  std::size_t exception_count_ = 0;
  StreamStatus status_;
  std::shared_ptr<Histogram> latency_ = std::make_shared<Histogram>();
};

}  // namespace framewire::detail
