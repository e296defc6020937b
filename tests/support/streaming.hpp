#pragma once

#include <gtest/gtest.h>

#include <chrono>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>

#include "framewire/framewire.hpp"
#include "support/results.hpp"
#include "support/test_payloads.hpp"

namespace framewire::test {

/// Only a failing test waits this long.
inline constexpr Duration kPatience = std::chrono::seconds(60);

/// Timeouts that a busy machine does not run into.
inline ConnectionOptions patient_connection() {
  return {.silence_timeout = kPatience, .stage_timeout = kPatience};
}

inline VideoFormat video_format(std::string_view text) { return must(VideoFormat::parse(text)); }

/// The next event of a sender or receiver.
template <typename End>
auto next_event(End& end) {
  auto event = end.next(kPatience);
  if (!event) throw std::runtime_error("no event came");
  return *std::move(event);
}

/// The next event of this kind that `wanted` accepts. All before it are passed over.
template <typename Kind, typename End, typename Predicate>
Kind await(End& end, Predicate wanted) {
  for (;;) {
    auto event = next_event(end);
    Kind* const kind = std::get_if<Kind>(&event);
    if (kind != nullptr && wanted(*kind)) return std::move(*kind);
  }
}

template <typename Kind, typename End>
Kind await(End& end) {
  return await<Kind>(end, [](const Kind& /*any*/) { return true; });
}

template <typename End>
ConnectionEvent await_state(End& end, ConnectionState state) {
  return await<ConnectionEvent>(end,
                                [&](const ConnectionEvent& one) { return one.state == state; });
}

/// The very next event, which must be of this kind.
template <typename Kind, typename End>
Kind expect_next(End& end) {
  auto event = next_event(end);
  if (Kind* const kind = std::get_if<Kind>(&event)) return std::move(*kind);
  throw std::runtime_error("an event of kind " + std::to_string(event.index()) + " came instead");
}

/// Sends a buffer of the stream's own, filled from `seed`, which is usually its sequence number.
inline std::uint64_t send_filled(Stream& stream, std::uint64_t seed, SendOptions options = {},
                                 std::optional<std::uint64_t> bytes = {}) {
  Buffer buffer = must(stream.loan(kPatience));
  if (bytes && !buffer.resize(*bytes)) throw std::runtime_error("the buffer is too small");
  fill(buffer.bytes(), seed);
  options.timeout = kPatience;
  return must(stream.send(std::move(buffer), options));
}

/// The next payload, which must have this sequence number and the bytes that go with it.
inline Arrival expect_payload(Receiver& receiver, std::uint64_t sequence) {
  auto arrival = await<Arrival>(receiver);
  EXPECT_EQ(arrival.sequence, sequence);
  EXPECT_TRUE(matches(arrival.payload, sequence)) << "in payload " << sequence;
  return arrival;
}

/// The counts of the stream of this name, for the given peer or else the first.
inline StreamStatus stream_status(const Status& status, std::string_view name,
                                  std::optional<PeerId> peer = {}) {
  for (const StreamStatus& stream : status.streams) {
    if (stream.name == name && stream.peer == peer.value_or(stream.peer)) return stream;
  }
  throw std::runtime_error("there is no stream " + std::string(name));
}

}  // namespace framewire::test
