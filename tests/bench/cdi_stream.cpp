// Streams 1080p frames between two engines over cdi:// and the sockets provider.
//   cdi_stream FRAMES RATE    (a rate of 0 is as fast as they go)

#include <fmt/core.h>

#include <algorithm>
#include <chrono>
#include <ctime>
#include <string>
#include <thread>

#include "framewire/framewire.hpp"
#include "support/must.hpp"

namespace {

using namespace framewire;
using namespace std::chrono_literals;

[[noreturn]] void give_up(std::string_view why) {
  fmt::print(stderr, "cdi_stream: {}\n", why);
  std::_Exit(1);
}

using framewire::test::must;

void send_frames(Stream& stream, int frames, int rate) {
  const Instant start = std::chrono::steady_clock::now();
  for (int index = 0; index < frames; ++index) {
    Buffer frame = must(stream.loan(10s));
    if (frame.is_fresh()) std::fill(frame.bytes().begin(), frame.bytes().end(), std::byte{1});
    frame.bytes().back() = static_cast<std::byte>(index);
    if (rate != 0) std::this_thread::sleep_until(start + Duration(1s) * index / rate);
    must(stream.send(std::move(frame), {.timeout = 10s}));
  }
}

void receive_frames(Receiver& receiver, int frames) {
  for (int index = 0; index < frames;) {
    const std::optional<ReceiverEvent> event = receiver.next(10s);
    if (!event || std::holds_alternative<Gap>(*event)) give_up("a frame was lost");
    const auto* arrival = std::get_if<Arrival>(&*event);
    if (arrival != nullptr && arrival->payload.bytes().back() != static_cast<std::byte>(index++)) {
      give_up("a frame is wrong");
    }
  }
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3) return 2;
  const int frames = std::stoi(argv[1]);
  const int rate = std::stoi(argv[2]);
  Receiver receiver = must(
      Receiver::open(must(Engine::create()), {.from = {"cdi://127.0.0.1:0?provider=sockets"}}));
  Sender sender =
      must(Sender::open(must(Engine::create()), {.to = {receiver.listening_urls()[0]}}));
  Stream stream =
      must(sender.add_stream({.name = "video", .format = must(VideoFormat::parse("1080p60"))}));
  must(sender.wait_connected(10s));

  const auto start = std::chrono::steady_clock::now();
  const std::clock_t cpu_start = std::clock();
  std::thread sending([&] { send_frames(stream, frames, rate); });
  receive_frames(receiver, frames);
  const std::chrono::duration<double> time = std::chrono::steady_clock::now() - start;
  const double cpu_ms = 1000.0 * static_cast<double>(std::clock() - cpu_start) / CLOCKS_PER_SEC;
  sending.join();
  fmt::print("{{\"frames_per_second\": {}, \"cpu_ms_per_frame\": {}}}\n", frames / time.count(),
             cpu_ms / frames);
}
