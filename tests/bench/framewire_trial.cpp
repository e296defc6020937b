// A trial (see trial.h) of Framewire. MODE is `tcp` or `shm`, with `-poll` for engines that spin.

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <string>
#include <string_view>

#include "framewire/framewire.hpp"
#include "support/must.hpp"
#include "trial.h"

namespace {

using namespace framewire;
using namespace std::chrono_literals;
using test::must;

constexpr std::size_t kCacheLineBytes = 64;

bool polls(const Trial& trial) { return std::string_view(trial.mode).ends_with("-poll"); }
bool shares_memory(const Trial& trial) { return std::string_view(trial.mode).starts_with("shm"); }

std::string url(const Trial& trial, pid_t receiver) {
  return shares_memory(trial) ? fmt::format("shm://trial-{}", receiver)
                              : fmt::format("tcp://127.0.0.1:{}", trial_port());
}

Buffer filled(Buffer buffer) {
  if (buffer.is_fresh()) {
    std::fill(buffer.bytes().begin(), buffer.bytes().end(), std::byte{kTrialFilling});
  }
  return buffer;
}

/// As most applications do it: from a thread of their own, which sleeps while it waits.
[[noreturn]] void send_from_this_thread(Stream& stream) {
  for (;;) {
    Buffer buffer = filled(must(stream.loan(10s)));
    trial_await_turn();
    trial_frame_leaves();
    must(stream.send(std::move(buffer), {.timeout = 10s}));
  }
}

/// Sends on the I/O thread as frames complete, so that an end that spins needs only one core.
class CompletionDriver {
 public:
  explicit CompletionDriver(bool lockstep) : lockstep_(lockstep) {}

  /// The first frame is sent from here, and its completion sets the rest going.
  [[noreturn]] void run(Stream& stream) {
    window_ = lockstep_ ? 1 : stream.queue_level().depth;
    stream_ = &stream;
    Buffer first = filled(must(stream.loan(10s)));
    trial_frame_leaves();
    must(stream.send(std::move(first)));
    for (;;) pause();
  }

  void on_event(const SenderEvent& event) {
    if (!std::holds_alternative<Completion>(event)) return;
    Stream& stream = *stream_;
    for (--on_their_way_; on_their_way_ < window_; ++on_their_way_) {
      Result<Buffer> buffer = stream.loan();
      if (!buffer && on_their_way_ > 0) return;
      Buffer frame = filled(must(std::move(buffer)));
      trial_frame_leaves();
      must(stream.send(std::move(frame)));
    }
  }

 private:
  bool lockstep_;
  std::uint32_t window_ = 1;
  std::uint32_t on_their_way_ = 1;
  std::atomic<Stream*> stream_ = nullptr;
};

void send_frames(const Trial* trial) {
  CompletionDriver driver(trial->lockstep);
  SenderOptions options{.to = {url(*trial, getppid())}};
  if (polls(*trial)) {
    options.completion_events = true;
    options.on_event = [&driver](const SenderEvent& event) { driver.on_event(event); };
  }
  Sender sender = must(Sender::open(must(Engine::create({.busy_poll = polls(*trial)})), options));
  Stream stream = must(
      sender.add_stream({.name = "trial", .format = RawFormat{.max_bytes = trial->frame_bytes}}));
  must(sender.wait_connected(10s));
  if (polls(*trial)) driver.run(stream);
  send_from_this_thread(stream);
}

void read_every_line(std::span<const std::byte> frame) {
  std::byte difference{};
  for (std::size_t at = 0; at < frame.size(); at += kCacheLineBytes) {
    difference |= frame[at] ^ std::byte{kTrialFilling};
  }
  if (difference != std::byte{}) trial_fail("receiver", "a frame is not what was sent");
}

void take(const Trial& trial, const ReceiverEvent& event) {
  if (std::holds_alternative<Gap>(event)) trial_fail("receiver", "a frame was lost");
  const auto* const arrival = std::get_if<Arrival>(&event);
  if (arrival == nullptr) return;
  const std::span<const std::byte> frame = arrival->payload.bytes();
  // Shared memory moves no bytes, so it has a throughput only if they are read.
  if (shares_memory(trial) && !trial.lockstep) read_every_line(frame);
  trial_frame_arrived(reinterpret_cast<const std::uint8_t*>(frame.data()), frame.size());
}

void receive_frames(const Trial* trial) {
  const Receiver receiver = must(
      Receiver::open(must(Engine::create({.busy_poll = polls(*trial)})),
                     {.from = {url(*trial, getpid())},
                      .on_event = [trial](const ReceiverEvent& event) { take(*trial, event); }}));
  const std::string listening = receiver.listening_urls().at(0);
  const int port =
      shares_memory(*trial) ? 0 : std::stoi(listening.substr(listening.rfind(':') + 1));
  trial_announce(static_cast<std::uint16_t>(port));
  for (;;) pause();
}

}  // namespace

int main(int argc, char** argv) { return trial_main(argc, argv, send_frames, receive_frames); }
