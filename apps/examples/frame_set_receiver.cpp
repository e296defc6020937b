// Takes each video frame together with the audio and ancillary data of its time.

#include <framewire/frame_set.hpp>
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

  // Closing the receiver ends the loop below, once it has had the sets that are left.
  int open_streams = 0;
  const auto close_at_end = [&](const ReceiverEvent& event) {
    if (const auto* news = std::get_if<StreamEvent>(&event)) {
      if (news->change == StreamChange::added) ++open_streams;
      if (news->change == StreamChange::ended && --open_streams == 0) receiver->close();
    }
  };

  FrameSetAssembler assembler({.sources = {.on_other_event = close_at_end}});
  while (const auto set = assembler.next(*receiver, kForever)) {
    std::printf("%d video, %zu audio, %zu ancillary\n", set->video ? 1 : 0, set->audio.size(),
                set->ancillary.size());
    for (const StreamRef& stream : set->missing) std::printf("missing: %s\n", stream->name.c_str());
  }
}
