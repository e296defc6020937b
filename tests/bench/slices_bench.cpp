// One end of the slices benchmark.
//   slices_bench recv URL FRAMES          prints its URL, and then its latencies as JSON
//   slices_bench send URL FRAMES SLICES
//
// The sender renders a 2160p60 frame in 16 bands over one frame's time, and releases it in SLICES
// parts, which is 16 or 1. Latency runs from the end of rendering until the receiving application
// has the last line. Both ends read the host's monotonic clock.

#include <algorithm>
#include <cstdio>
#include <cstring>
#include <stdexcept>
#include <thread>

#include "framewire/clock.hpp"
#include "framewire/frame_time.hpp"
#include "framewire/framewire.hpp"

namespace framewire {
namespace {

using namespace std::chrono_literals;

constexpr VideoFormat kFormat{.width = 3840, .height = 2160, .rate = {60, 1}};
constexpr std::uint32_t kBands = 16;
/// Enough to touch every buffer of both pools.
constexpr int kWarmFrames = 15;

template <typename T>
T require(Result<T>&& result) {
  if (!result) throw std::runtime_error(std::string(result.error().message()));
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

/// The last band ends with the moment at which it was finished.
void render_band(std::span<std::byte> frame, std::uint32_t band, const Tick& tick) {
  const std::size_t band_bytes = frame.size() / kBands;
  std::memset(&frame[band * band_bytes], static_cast<int>(tick.frame), band_bytes);
  std::this_thread::sleep_until(tick.due + frame_offset(kFormat.rate, 1) * (band + 1) / kBands);
  if (band + 1 < kBands) return;
  const Instant finished = std::chrono::steady_clock::now();
  std::memcpy(frame.last(sizeof finished).data(), &finished, sizeof finished);
}

void send(const std::string& url, int frames, bool sliced) {
  Sender sender = require(Sender::open(require(Engine::create()), {.to = {url}}));
  Stream video = require(sender.add_stream({.name = "video", .format = kFormat}));
  require(sender.wait_connected(10s));
  // A sender that fell behind would catch up in a burst, which is not what this measures.
  Pacer pacer = require(Pacer::create({.rate = kFormat.rate, .max_lag = 4ms}));
  for (int count = -kWarmFrames; count < frames; ++count) {
    Buffer buffer = require(video.loan(10s));
    const Tick tick = pacer.wait();
    const SendOptions options{.timestamp = tick.timestamp, .timeout = 10s};
    if (!sliced) {
      for (std::uint32_t band = 0; band < kBands; ++band) render_band(buffer.bytes(), band, tick);
      require(video.send(std::move(buffer), options));
      continue;
    }
    SlicedFrame frame = require(video.send_sliced(std::move(buffer), options));
    for (std::uint32_t band = 0; band < kBands; ++band) {
      render_band(frame.bytes(), band, tick);
      require(frame.release(kFormat.height * (band + 1) / kBands));
    }
  }
  require(sender.flush(10s));
}

void receive(const std::string& url, int frames) {
  Receiver receiver = require(
      Receiver::open(require(Engine::create()), {.from = {url}, .intake = {.slices = true}}));
  std::printf("%s\n", receiver.listening_urls().at(0).c_str());
  std::fflush(stdout);
  std::vector<double> microseconds;
  for (int count = -kWarmFrames; count < frames;) {
    const ReceiverEvent event = receiver.next(10s).value();
    const auto* arrival = std::get_if<Arrival>(&event);
    if (arrival == nullptr || count++ < 0) continue;
    Instant finished;
    std::memcpy(&finished, arrival->payload.bytes().last(sizeof finished).data(), sizeof finished);
    const Duration latency = std::chrono::steady_clock::now() - finished;
    microseconds.push_back(std::chrono::duration<double, std::micro>(latency).count());
  }
  std::ranges::sort(microseconds);
  std::printf("{\"p50\": %.1f, \"p90\": %.1f}\n", microseconds.at(frames / 2),
              microseconds.at(frames * 9 / 10));
}

}  // namespace
}  // namespace framewire

int main(int argc, char** argv) {
  const std::vector<std::string> words(argv + 1, argv + argc);
  if (words.size() == 3 && words[0] == "recv") {
    framewire::receive(words[1], std::stoi(words[2]));
  } else if (words.size() == 4 && words[0] == "send") {
    framewire::send(words[1], std::stoi(words[2]), words[3] != "1");
  } else {
    std::fputs("usage: slices_bench recv URL FRAMES | send URL FRAMES SLICES\n", stderr);
    return 2;
  }
}
