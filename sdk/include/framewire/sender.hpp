#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "framewire/connection.hpp"
#include "framewire/engine.hpp"
#include "framewire/export.hpp"
#include "framewire/payload.hpp"
#include "framewire/result.hpp"
#include "framewire/statistics.hpp"
#include "framewire/stream.hpp"

// Xlib makes this name a macro.
#pragma push_macro("Status")
#undef Status

namespace framewire {

namespace detail {
class SenderCore;
}

enum class Outcome : std::uint8_t {
  delivered,    ///< The receiver said that it has the payload.
  late,         ///< The same, after the deadline.
  dropped,      ///< The receiver's application will not get it.
  unconfirmed,  ///< Sent, but the connection died first, or the peer has no way to say.
};

FRAMEWIRE_API std::string_view to_string(Outcome outcome) noexcept;

/// What became of one payload at one destination.
struct Completion {
  StreamId stream{};
  PeerId peer{};
  std::uint64_t sequence = 0;
  std::uint64_t context = 0;
  Outcome outcome = Outcome::delivered;
  DropReason reason{};  ///< If it was dropped.
  Duration latency{};   ///< If it was delivered or late.
  Duration late_by{};
};

/// A receiver does not take a stream. Its payloads count as dropped for that receiver.
struct StreamDeclined {
  StreamId stream{};
  PeerId peer{};
  std::string reason{};
};

/// What a receiver passed to send_message().
struct Message {
  PeerId peer{};
  std::vector<std::byte> bytes{};
};

/// Sender::tally() has changed.
struct TallyEvent {
  Tally tally{};
};

/// Later releases may add kinds, so give a visitor a catch-all.
using SenderEvent = std::variant<Completion, ConnectionEvent, StreamDeclined, Message, TallyEvent>;

/// One receiver to dial, or with `role=listen` a port at which any number may dial in.
struct Destination {
  Destination(std::string first_url, std::string second_url = {})
      : url(std::move(first_url)), redundant_url(std::move(second_url)) {}
  Destination(const char* only_url) : url(only_url) {}

  std::string url;
  /// A second path to the same receiver, which takes the first copy of each payload.
  std::string redundant_url;
};

struct SenderLimits {
  std::uint32_t receivers = 64;  ///< That may dial in at one destination.
  std::uint32_t streams = 256;
  std::uint64_t payload_bytes = std::uint64_t{1} << 30;
};

struct SenderOptions {
  std::vector<Destination> to{};
  ConnectionOptions connection{};
  /// Report every payload's Completion as an event; status() counts them either way. With 65536
  /// events unread, sending returns Errc::full.
  bool completion_events = false;
  /// Takes the events in place of next(), on the I/O thread. It must not block or throw.
  std::function<void(SenderEvent)> on_event{};
  SenderLimits limits{};
};

/// Keeps the application's memory registered with a sender's adapters while it, or a copy, lives.
using MemoryRegistration = std::shared_ptr<const void>;

/// Sends its streams to each of its destinations, and keeps them connected.
/// Safe to call from any thread; in a callback no call waits.
class FRAMEWIRE_API Sender {
 public:
  /// Returns at once: receivers need not exist yet.
  static Result<Sender> open(const Engine& engine, SenderOptions options);

  Sender(Sender&& other) noexcept;
  Sender& operator=(Sender&& other) noexcept;
  ~Sender();

  Result<Stream> add_stream(const StreamOptions& options);

  /// The destination gets the payloads that are sent from now on.
  Result<PeerId> add_destination(const Destination& destination);
  /// What is still queued for it completes as dropped or unconfirmed.
  Result<void> remove_destination(PeerId peer);

  /// Lets RDMA adapters send segments within `memory` in place. Other memory costs them one copy.
  Result<MemoryRegistration> register_memory(UserMemory memory);

  /// Waits until every destination is connected, and a listening one has a receiver.
  /// The error says why one is not.
  Result<void> wait_connected(Duration timeout);

  /// Stream::flush() for all streams, the closed ones included.
  Result<void> flush(Duration timeout);

  /// Each light is on if it is at any connected receiver.
  [[nodiscard]] Tally tally() const;

  /// The next event; nothing after `timeout`, or when the sender is closed and all are taken.
  std::optional<SenderEvent> next(Duration timeout = {});

  /// Readable while next() has an event. It belongs to the sender, and closes with it.
  [[nodiscard]] int event_descriptor() const;

  /// The URLs that it listens at, with the port that the system chose where 0 was asked for.
  [[nodiscard]] std::vector<std::string> listening_urls() const;

  /// Also works after close(), with the final counts.
  [[nodiscard]] Status status() const;

  /// Delivers what it can, completes the rest, and says goodbye, all within a second. No callback
  /// runs after it. Returns how many payloads it gave up, counting each destination's, and logs a
  /// warning if a stream that waits had any. The destructor does the same.
  std::uint64_t close() noexcept;

 private:
  explicit Sender(std::shared_ptr<detail::SenderCore> core) noexcept;
  std::shared_ptr<detail::SenderCore> core_;
};

}  // namespace framewire

#pragma pop_macro("Status")
