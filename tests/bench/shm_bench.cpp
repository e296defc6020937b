// How long a frame takes from the send call in one process to the application of another, which
// sleeps in next() between frames. The sender rewrites nothing, and the receiver reads one byte.
//
//   shm_bench FORMAT FRAMES

#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <string>
#include <vector>

#include "framewire/clock.hpp"
#include "framewire/framewire.hpp"

namespace {

using namespace framewire;
using namespace std::chrono_literals;

constexpr int kWarmUpFrames = 10;
constexpr std::byte kFilling{0x5a};

template <typename T>
T value_of(Result<T> result) {
  if (result) return *std::move(result);
  std::fprintf(stderr, "%s\n", std::string(result.error().message()).c_str());
  std::_Exit(1);
}

/// Both processes read one monotonic clock, so the timestamp needs no estimate of an offset.
Duration monotonic_now() { return Instant::clock::now().time_since_epoch(); }

int send(const std::string& url, const VideoFormat& format, int frames) {
  Sender sender = value_of(Sender::open(value_of(Engine::create()), {.to = {url}}));
  Stream stream = value_of(sender.add_stream({.name = "video", .format = format}));
  if (!sender.wait_connected(10s)) return 1;
  Pacer pacer = value_of(Pacer::create({.rate = format.rate, .max_lag = 1ms}));
  for (int frame = 0; frame < kWarmUpFrames + frames; ++frame) {
    Buffer buffer = value_of(stream.loan(10s));
    if (buffer.is_fresh()) std::fill(buffer.bytes().begin(), buffer.bytes().end(), kFilling);
    pacer.wait();
    value_of(stream.send(std::move(buffer), {.timestamp = Timestamp(monotonic_now())}));
  }
  return stream.flush(10s) ? 0 : 1;
}

int receive(const std::string& url, std::size_t frames) {
  Receiver receiver = value_of(Receiver::open(value_of(Engine::create()), {.from = {url}}));
  std::vector<double> latencies_us;
  while (const auto event = receiver.next(10s)) {
    const auto* const change = std::get_if<StreamEvent>(&*event);
    if (change != nullptr && change->change == StreamChange::ended) break;
    const auto* const arrival = std::get_if<Arrival>(&*event);
    if (arrival == nullptr) continue;
    if (arrival->payload.bytes().back() != kFilling) return 1;
    const Duration latency = monotonic_now() - arrival->timestamp.time_since_epoch();
    if (arrival->sequence >= kWarmUpFrames) {
      latencies_us.push_back(std::chrono::duration<double, std::micro>(latency).count());
    }
  }
  if (latencies_us.size() != frames) return 1;
  std::sort(latencies_us.begin(), latencies_us.end());
  std::printf("{\"p50\": %.1f, \"p99\": %.1f}\n", latencies_us[frames / 2],
              latencies_us[frames * 99 / 100]);
  return 0;
}

}  // namespace

int main(int count, char** words) {
  const std::vector<std::string> arguments(words, words + count);
  const VideoFormat format = value_of(VideoFormat::parse(arguments.at(1)));
  const int frames = std::stoi(arguments.at(2));
  const std::string url = "shm://bench-" + std::to_string(getpid());
  const pid_t sender = fork();
  if (sender == 0) return send(url, format, frames);
  const int received = receive(url, frames);
  int sent = 1;
  waitpid(sender, &sent, 0);
  return received == 0 && sent == 0 ? 0 : 1;
}
