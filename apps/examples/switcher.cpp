// Cuts between two cameras once a second, and tells each whether it is on programme or preview.
// The cameras may have any clocks and rates, and may be restarted. It ends when both have gone.

#include <algorithm>
#include <cmath>
#include <framewire/framewire.hpp>
#include <framewire/time_base_corrector.hpp>

#include "fail.hpp"

using namespace framewire;

// A real switcher would scale the picture here, and send it on with the sound.
void put_on_air(const av::CorrectedSource& camera) {
  float peak = 0;
  for (const float sample : camera.sound) peak = std::max(peak, std::abs(sample));
  std::printf("%s: %s picture, %zu samples, peak %.2f\n", camera.name.c_str(),
              !camera.picture ? "no" : (camera.repeat ? "old" : "new"), camera.sound.size() / 2,
              static_cast<double>(peak));
}

int main(int argc, char** argv) {
  const char* url = argc > 1 ? argv[1] : "tcp://127.0.0.1:5000";
  const Rational rate{30000, 1001};

  auto engine = Engine::create();
  if (!engine) return fail(engine.error());
  auto receiver = Receiver::open(*engine, {.from = {url}});
  if (!receiver) return fail(receiver.error());
  auto inputs = av::TimeBaseCorrector::create({.rate = rate});
  if (!inputs) return fail(inputs.error());
  auto pacer = Pacer::create({.rate = rate});
  if (!pacer) return fail(pacer.error());
  std::fprintf(stderr, "listening at %s\n", receiver->listening_urls()[0].c_str());

  for (std::size_t frame = 0;;) {
    const auto cameras = inputs->pull(*receiver, pacer->next());
    if (cameras.size() < 2) continue;
    const av::CorrectedSource& programme = cameras[frame / 30 % 2];
    const av::CorrectedSource& preview = cameras[1 - frame / 30 % 2];
    if (programme.away && preview.away) break;
    if (frame++ % 30 == 0) {
      // A camera that is restarted is told again.
      auto told = receiver->set_tally(programme.source, {.programme = true});
      if (told) told = receiver->set_tally(preview.source, {.preview = true});
      if (!told) return fail(told.error());
    }
    put_on_air(programme);
  }
}
