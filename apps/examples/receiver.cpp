// Takes whatever streams are sent to it, and says what arrives, until all have ended.

#include <framewire/framewire.hpp>

#include "fail.hpp"

using namespace framewire;

int main(int argc, char** argv) {
  const char* url = argc > 1 ? argv[1] : "tcp://127.0.0.1:5000";

  auto engine = Engine::create();
  if (!engine) return fail(engine.error());
  auto receiver = Receiver::open(*engine, {.from = {url}});
  if (!receiver) return fail(receiver.error());
  for (const std::string& listening : receiver->listening_urls()) {
    std::fprintf(stderr, "listening at %s\n", listening.c_str());
  }

  int open_streams = 0;
  while (const auto event = receiver->next(kForever)) {
    if (const auto* arrival = std::get_if<Arrival>(&*event)) {
      // The bytes lie where they landed. Their buffer is reused once the event has gone.
      const Segment bytes = arrival->payload.bytes();
      std::printf("%s %lu: %zu bytes\n", arrival->stream->name.c_str(), arrival->sequence,
                  bytes.size());
    } else if (const auto* gap = std::get_if<Gap>(&*event)) {
      std::printf("%s lost %lu payloads\n", gap->stream->name.c_str(), gap->count);
    } else if (const auto* news = std::get_if<StreamEvent>(&*event)) {
      if (news->change == StreamChange::added) ++open_streams;
      if (news->change == StreamChange::ended && --open_streams == 0) break;
    }
  }
}
