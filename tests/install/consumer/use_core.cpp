// Streams numbered frames to itself by the URL that it is given, and checks every byte.

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <framewire/framewire.hpp>

using namespace framewire;
using namespace std::chrono_literals;

template <typename T>
T must(Result<T> result) {
  if (result) return *std::move(result);
  std::fprintf(stderr, "%s\n", std::string(result.error().message()).c_str());
  std::exit(1);
}

Payload next_payload(Receiver& receiver) {
  while (auto event = receiver.next(60s)) {
    if (auto* arrival = std::get_if<Arrival>(&*event)) return std::move(arrival->payload);
  }
  return {};
}

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  const Engine engine = must(Engine::create());
  const VideoFormat format = must(VideoFormat::parse("720p50"));
  Receiver receiver = must(Receiver::open(engine, {.from = {argv[1]}}));
  Sender sender = must(Sender::open(engine, {.to = {receiver.listening_urls().at(0)}}));
  Stream video = must(sender.add_stream({.name = "video", .format = format}));

  int intact = 0;
  for (int number = 1; number <= 10; ++number) {
    const auto value = static_cast<std::byte>(number);
    Buffer frame = must(video.loan(60s));
    std::fill(frame.bytes().begin(), frame.bytes().end(), value);
    must(video.send(std::move(frame), {.timeout = 60s}));

    const Payload payload = next_payload(receiver);
    if (!payload) break;
    const auto same = std::count(payload.bytes().begin(), payload.bytes().end(), value);
    if (static_cast<std::uint64_t>(same) == format.frame_bytes()) ++intact;
  }
  std::printf("framewire %s: %d frames intact\n", std::string(version()).c_str(), intact);
}
