#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "probe/cdi/basics.hpp"
#include "probe/cdi/coverage.hpp"
#include "probe/cdi/data_packet.hpp"

namespace framewire::probe::cdi {

/// Hears of a connection's payloads, one at a time and in order. It does not call back.
class PayloadSink {
 public:
  enum class Answer : std::uint8_t {
    take,  ///< on_data() follows, and then on_complete() or on_broken().
    skip,  ///< Nothing more is said about this payload.
    wait,  ///< There is no room yet. It is asked again by Reassembler::poll().
  };

  /// `arrived` is when this first packet came. Without `may_wait`, waiting is taken for skipping.
  virtual Answer on_begin(const PayloadHeader& header, Instant arrived, bool may_wait) = 0;
  /// A part that lies within the payload's size. The bytes last only for the call.
  virtual void on_data(std::uint32_t offset_bytes, Bytes data) = 0;
  /// Every byte has come, once.
  virtual void on_complete() = 0;
  /// Packets are missing for good, or contradict each other.
  virtual void on_broken() = 0;
  /// Payloads whose first packets never came, so that nothing is known of them.
  virtual void on_missing(std::uint32_t count) = 0;

 protected:
  ~PayloadSink() = default;
};

/// Puts packets that come in any order back into payloads. The oldest unfinished payload's packets
/// go straight to the sink; those that come before their turn are copied and held.
class Reassembler {
 public:
  struct Settings {
    Protocol protocol = Protocol::v2;
    /// Whether numbering starts wherever the first payload says, instead of at 0.
    bool joins_midway = false;
    /// How long a payload may go without a packet while later ones wait for it.
    Duration patience = std::chrono::milliseconds(100);
    /// The same, while nothing waits.
    Duration stall_timeout = std::chrono::seconds(2);
    /// With this many held, the oldest payload is given up at once.
    std::size_t max_held_packets = 4096;
  };

  Reassembler(Settings settings, PayloadSink& sink)
      : settings_(settings), sink_(sink), synchronized_(!settings.joins_midway) {}

  /// Takes any bytes at all.
  void on_message(Bytes message, Instant now);

  /// Asks a waiting sink again, and gives up what is overdue.
  void poll(Instant now);
  [[nodiscard]] Instant next_deadline() const;

  /// Whether the sink has no room for the next payload. The driver should stop reading then.
  [[nodiscard]] bool is_waiting() const noexcept { return stage_ == Stage::waiting; }

  /// The connection has ended: hands over the held payloads that are whole, and gives up the rest.
  void finish();

  /// Messages that were malformed or repeated.
  [[nodiscard]] std::uint64_t bad_packets() const noexcept { return bad_packets_; }

 private:
  // Of the oldest unfinished payload, whose number is `number_`.
  enum class Stage : std::uint8_t { unknown, waiting, filling };

  struct Held {
    std::vector<std::byte> message;
    std::uint16_t payload_number = 0;
    Instant arrived;
  };

  [[nodiscard]] std::uint32_t window() const noexcept;
  [[nodiscard]] std::uint32_t distance_to(std::uint16_t payload_number) const noexcept;

  bool use(const DataPacket& packet, Instant arrived);
  void fill(const DataPacket& packet);
  void advance(std::uint32_t count);
  void hold(Bytes message, std::uint16_t payload_number, Instant now);
  void use_held();
  void give_up(std::uint32_t most_missing);

  Settings settings_;
  PayloadSink& sink_;

  bool synchronized_;
  std::uint16_t number_ = 0;
  Stage stage_ = Stage::unknown;
  bool may_wait_ = true;
  std::uint32_t total_bytes_ = 0;
  Coverage coverage_;
  Instant progress_at_;

  std::vector<Held> held_;        // In order of arrival.
  bool held_may_be_due_ = false;  // The stage or number has changed since they were last tried.
  std::vector<std::vector<std::byte>> spare_;
  std::uint64_t bad_packets_ = 0;
};

}  // namespace framewire::probe::cdi
