// Streams frames from one RDMA device to another as fast as they go, and prints as JSON how fast
// that was and what each frame cost.
//
//   verbs_stream SENDER_OPTIONS RECEIVER_OPTIONS FRAME_BYTES FRAMES

#include <fmt/core.h>

#include <stdexcept>
#include <string>

#include "framewire/framewire.hpp"

namespace framewire {
namespace {

constexpr Duration kPatience = std::chrono::seconds(60);
const ConnectionOptions kPatient{.silence_timeout = kPatience, .stage_timeout = kPatience};

template <typename T>
T value_of(Result<T>&& result) {
  if (!result) throw std::runtime_error(std::string(result.error().message()));
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

void send_frames(Stream& stream, std::uint64_t count) {
  for (; count > 0; --count) {
    value_of(stream.send(value_of(stream.loan(kPatience)), {.timeout = kPatience}));
  }
  value_of(stream.flush(kPatience));
}

struct Totals {
  std::uint64_t requests = 0;
  std::uint64_t completions = 0;
  std::uint64_t copied_bytes = 0;
  std::uint64_t delivered = 0;
};

Totals totals_of(const Status& status) {
  const PathStatus& path = status.peers.at(0).paths.at(0);
  const StreamStatus& stream = status.streams.at(0);
  return {path.operations, path.completions, stream.copied_bytes, stream.delivered};
}

void measure(const std::string& sender_options, const std::string& receiver_options,
             std::uint64_t frame_bytes, std::uint64_t frames) {
  Receiver receiver = value_of(Receiver::open(value_of(Engine::create()),
                                              {.from = {"verbs://127.0.0.1:0?" + receiver_options},
                                               .connection = kPatient,
                                               .on_event = [](const ReceiverEvent&) {}}));
  const std::string url = receiver.listening_urls().at(0);
  Sender sender = value_of(Sender::open(
      value_of(Engine::create()),
      {.to = {url.substr(0, url.find('?')) + '?' + sender_options}, .connection = kPatient}));
  Stream stream = value_of(sender.add_stream({.name = "frames", .format = RawFormat{frame_bytes}}));
  value_of(sender.wait_connected(kPatience));
  send_frames(stream, 1);  // Registers the pools, as ib_write_bw does before it starts its clock.

  const Totals sent_before = totals_of(sender.status());
  const Totals received_before = totals_of(receiver.status());
  const auto start = std::chrono::steady_clock::now();
  send_frames(stream, frames);
  const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
  const Totals sent = totals_of(sender.status());
  const Totals received = totals_of(receiver.status());
  if (sent.delivered - sent_before.delivered != frames)
    throw std::runtime_error("frames were lost");

  const auto each = [&](std::uint64_t total) { return double(total) / double(frames); };
  fmt::print(
      R"({{"seconds": {}, "gbps": {}, "requests": {}, "sender_completions": {}, "receiver_completions": {}, )"
      R"("copied_bytes": {}, "sender": "{}", "receiver": "{}"}})"
      "\n",
      elapsed.count(), double(frame_bytes * frames) * 8e-9 / elapsed.count(),
      each(sent.requests - sent_before.requests), each(sent.completions - sent_before.completions),
      each(received.completions - received_before.completions),
      sent.copied_bytes + received.copied_bytes, sender.status().peers[0].paths[0].detail,
      receiver.status().peers[0].paths[0].detail);
}

}  // namespace
}  // namespace framewire

int main(int count, char** arguments) try {
  if (count != 5) throw std::runtime_error("give two sets of URL options, a size and a count");
  framewire::measure(arguments[1], arguments[2], std::stoull(arguments[3]),
                     std::stoull(arguments[4]));
} catch (const std::exception& error) {
  fmt::print(stderr, "verbs_stream: {}\n", error.what());
  return 1;
}
