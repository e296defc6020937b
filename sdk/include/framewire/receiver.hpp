#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "framewire/connection.hpp"
#include "framewire/engine.hpp"
#include "framewire/export.hpp"
#include "framewire/payload.hpp"
#include "framewire/receiver_events.hpp"
#include "framewire/result.hpp"
#include "framewire/statistics.hpp"

// Xlib makes this name a macro.
#pragma push_macro("Status")
#undef Status

namespace framewire {

namespace detail {
class ReceiverCore;
}

inline constexpr Duration kMaxReceiveDelay = std::chrono::seconds(10);

/// How a payload that travelled in packets is handed over.
enum class Delivery : std::uint8_t {
  contiguous,  ///< Gathered into one buffer.
  list,        ///< As a list of the packets' own bytes, without a copy.
};

/// How a receiver takes a stream.
struct StreamIntake {
  /// How many payloads may be landing or held at once, up to 1024; fewer where memory is short.
  /// 0 chooses 8 for payloads of 1 MiB and more, and up to 64 for small ones.
  std::uint32_t depth = 0;
  /// Of the buffers, as in PoolOptions.
  std::uint32_t alignment_bytes = 64;
  Delivery delivery = Delivery::contiguous;
  /// Report the lines of a sliced frame as they land.
  bool slices = false;
  /// Supplies the application's own memory, of at least `bytes`, to receive into. It is asked
  /// again for each connection and format. An error declines the stream: for want of memory, or
  /// with Errc::refused for the reason that its message gives the sender.
  std::function<Result<UserMemory>(std::uint64_t bytes)> allocate{};
  /// The sender is told that a payload has arrived only after Receiver::confirm(). One whose stream
  /// waits then gives the rest to its next receiver. Up to its depth can be unconfirmed.
  bool confirms = false;
};

/// What no sender can make a receiver go beyond. A refusal names the limit to both ends.
struct ReceiverLimits {
  std::uint32_t senders = 64;
  std::uint32_t streams_per_sender = 256;
  std::uint64_t payload_bytes = std::uint64_t{1} << 30;
  std::uint64_t pool_bytes = std::uint64_t{8} << 30;
  std::uint64_t pool_bytes_per_sender = std::uint64_t{2} << 30;
  std::uint32_t control_message_bytes = 65536;
};

struct ReceiverOptions {
  /// URLs to listen at, or with `role=connect` senders to dial. A sender that arrives by two of
  /// them is one sender with two paths.
  std::vector<std::string> from{};
  ConnectionOptions connection{};
  /// For every stream that `admit` does not treat otherwise.
  StreamIntake intake{};
  /// Sees each stream when it is announced, and again with each format and connection. It may
  /// change the intake, and returns false to decline. It runs on the I/O thread, as does
  /// `allocate`; neither may block, throw or call a sender or receiver.
  std::function<bool(const StreamInfo&, StreamIntake&)> admit{};
  /// Takes the events in place of next(), on the I/O thread. It must not block or throw.
  std::function<void(ReceiverEvent)> on_event{};
  ReceiverLimits limits{};
  /// Evens out jitter: payloads wait up to this long, and are handed over at the pace of their
  /// timestamps. They keep their slots meanwhile, so `intake.depth` must allow for it.
  Duration delay{};
};

/// Takes streams from any number of senders. It needs to know nothing of them in advance.
/// Safe to call from any thread; in a callback no call waits.
class FRAMEWIRE_API Receiver {
 public:
  /// Its ports are open when this returns.
  static Result<Receiver> open(const Engine& engine, ReceiverOptions options);

  Receiver(Receiver&& other) noexcept;
  Receiver& operator=(Receiver&& other) noexcept;
  ~Receiver();

  /// The next event; nothing after `timeout`, or when the receiver is closed and all are taken.
  std::optional<ReceiverEvent> next(Duration timeout = {});

  /// Readable while next() has an event. It belongs to the receiver, and closes with it.
  [[nodiscard]] int event_descriptor() const;

  /// Sends up to kMaxMessageBytes to a connected sender. Messages keep their
  /// order; those on their way when a connection breaks are lost.
  Result<void> send_message(PeerId sender, std::span<const std::byte> bytes);

  /// Tells the source's sender, now and whenever one connects for it.
  Result<void> set_tally(SourceId source, Tally tally);

  /// With StreamIntake::confirms: this payload, and all before it in its stream, are kept.
  void confirm(const Arrival& arrival);

  /// The URLs that it listens at, with the port that the system chose where 0 was asked for.
  [[nodiscard]] std::vector<std::string> listening_urls() const;

  /// Also works after close(), with the final counts.
  [[nodiscard]] Status status() const;

  /// Says goodbye, within a second. No callback runs after it; next() still returns the events
  /// that had come, and payloads stay valid. The destructor does the same.
  void close() noexcept;

 private:
  explicit Receiver(std::shared_ptr<detail::ReceiverCore> core) noexcept;
  std::shared_ptr<detail::ReceiverCore> core_;
};

}  // namespace framewire

#pragma pop_macro("Status")
