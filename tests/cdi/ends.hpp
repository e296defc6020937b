#pragma once

#include <gtest/gtest.h>

#include <algorithm>
#include <chrono>
#include <cstring>
#include <stdexcept>
#include <string>
#include <vector>

#include "framewire/cdi_profile.hpp"
#include "framewire/framewire.hpp"
#include "support/results.hpp"

namespace framewire::test {

inline constexpr Duration kPatience = std::chrono::seconds(40);

/// So long that a loaded machine is not taken for a dead peer.
inline ConnectionOptions patient_connection() {
  return {.silence_timeout = std::chrono::seconds(30), .stage_timeout = std::chrono::seconds(30)};
}

inline std::string cdi_url(std::string_view provider, int port = 0) {
  return "cdi://127.0.0.1:" + std::to_string(port) + "?provider=" + std::string(provider);
}

inline int port_of(const std::string& url) { return std::stoi(url.substr(url.rfind(':') + 1)); }

/// A payload as cdi_test makes it with `--pattern INC`. A RAW connection's stream is 0xFFFF.
inline std::vector<std::byte> cdi_pattern(std::size_t size_bytes, std::uint64_t index,
                                          std::uint64_t stream_id = 0xFFFF) {
  std::vector<std::uint64_t> words(size_bytes / 8 + 1);
  for (std::size_t word = 1; word < words.size(); ++word) words[word] = word - 1;
  words[0] = stream_id << 56 | index;
  std::vector<std::byte> bytes(size_bytes);
  std::memcpy(bytes.data(), words.data(), size_bytes);
  return bytes;
}

inline bool holds(const Arrival& arrival, const std::vector<std::byte>& expected) {
  std::vector<std::byte> bytes(arrival.payload.size_bytes());
  arrival.payload.copy_to(bytes);
  return bytes.size() == expected.size() &&
         std::memcmp(bytes.data(), expected.data(), bytes.size()) == 0;
}

inline void send_bytes(Stream& stream, const std::vector<std::byte>& bytes,
                       SendOptions options = {}) {
  Buffer buffer = must(stream.loan(kPatience));
  ASSERT_TRUE(buffer.resize(bytes.size()));
  std::memcpy(buffer.bytes().data(), bytes.data(), bytes.size());
  options.timeout = kPatience;
  must(stream.send(std::move(buffer), options));
}

/// The next event of this kind, passing over all others.
template <typename Event, typename End>
Event next_of(End& end) {
  while (auto event = end.next(kPatience)) {
    if (auto* wanted = std::get_if<Event>(&*event)) return std::move(*wanted);
  }
  throw std::runtime_error("the event never came");
}

template <typename End>
ConnectionEvent await_state(End& end, ConnectionState state) {
  for (;;) {
    ConnectionEvent event = next_of<ConnectionEvent>(end);
    if (event.state == state) return event;
  }
}

/// On an engine of its own, as if it were another program.
inline Receiver open_cdi_receiver(const std::string& url, ReceiverOptions options = {},
                                  const LibraryPaths& libraries = {}) {
  options.from = {url};
  options.connection = patient_connection();
  return must(Receiver::open(must(Engine::create({.libraries = libraries})), std::move(options)));
}

inline Sender open_cdi_sender(const std::string& url, const LibraryPaths& libraries = {}) {
  return must(
      Sender::open(must(Engine::create({.libraries = libraries})),
                   {.to = {url}, .connection = patient_connection(), .completion_events = true}));
}

inline Stream add_raw_stream(Sender& sender, std::uint64_t max_bytes) {
  return must(sender.add_stream({.name = "data", .format = RawFormat{max_bytes}}));
}

inline Attributes with_stream_id(int stream_id) {
  return {{std::string(cdi::kStreamIdAttribute), std::to_string(stream_id)}};
}

}  // namespace framewire::test
