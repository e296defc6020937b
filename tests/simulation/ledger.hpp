#pragma once

#include <map>
#include <optional>
#include <string>

#include "framewire/framewire.hpp"

namespace framewire::simulation {

/// Throws unless a promise holds.
void expect(bool holds, const char* promise);

/// Holds what both applications see against what was sent, and against each other.
class Ledger {
 public:
  /// A stream's name is unique across all senders.
  void on_added(StreamId id, const std::string& name, SlowReceiver policy);
  /// A payload's bytes follow from seed_of().
  void on_sent(StreamId id, std::uint64_t sequence, const Format& format, std::uint64_t bytes);
  void on_abandoned(StreamId id, std::uint64_t sequence);
  void on_removed(StreamId id);
  static std::uint64_t seed_of(const std::string& name, std::uint64_t sequence);
  /// Whether the lines that a slice shows are those that were sent.
  static bool is_intact(const Slice& slice);

  void on_event(const SenderEvent& event);
  void on_event(const ReceiverEvent& event);

  /// From here on a closing sender may drop what a stream that waits would have kept.
  void on_sender_closing() { closing_ = true; }
  void on_new_sender();
  void on_new_receiver();
  /// From here until the next fault, all that the sender says reaches the receiver.
  void on_steady() { steady_ = true; }
  void on_fault();

  [[nodiscard]] std::uint64_t open_payloads() const { return open_payloads_; }
  [[nodiscard]] std::uint64_t arrivals() const { return arrivals_; }
  [[nodiscard]] ConnectionState sender_state() const { return sender_state_; }
  /// How many senders the receiver takes for connected.
  [[nodiscard]] std::size_t senders_connected() const;

 private:
  struct Entry {
    Format format;
    std::uint64_t bytes = 0;
    bool abandoned = false;
    bool arrived = false;
    std::optional<Outcome> outcome{};
  };

  struct Account {
    SlowReceiver policy{};
    std::vector<Entry> payloads{};
    bool closed_early = false;
    bool end_is_heard = false;  // It was removed while steady, and no fault has followed.
  };

  /// A stream as the current receiver has seen it.
  struct View {
    Format format;
    std::optional<std::uint64_t> next{};
    bool ended = false;
  };

  void on_completion(const Completion& completion);
  void on_arrival(const Arrival& arrival);
  void on_gap(const Gap& gap);
  void on_stream_event(const StreamEvent& event);
  void advance(const StreamInfo& stream, std::uint64_t first, std::uint64_t count);

  std::map<std::string, Account> accounts_;
  std::map<StreamId, std::string> names_;  // Of the current sender's streams.
  std::map<std::string, View> views_;
  ConnectionState sender_state_ = ConnectionState::connecting;
  std::map<PeerId, ConnectionState> receiver_states_;
  bool closing_ = false;
  bool steady_ = false;
  std::uint64_t open_payloads_ = 0;
  std::uint64_t arrivals_ = 0;
};

}  // namespace framewire::simulation
