// Sends a second of 1080p50 video that fades in from black, with silent stereo sound.

#include <algorithm>
#include <framewire/clock.hpp>
#include <framewire/framewire.hpp>

#include "fail.hpp"

using namespace framewire;
using namespace std::chrono_literals;

// Writes a payload straight into the stream's own buffer, and sends it from there.
Result<std::uint64_t> send_filled(Stream& stream, std::byte value, Timestamp time) {
  auto buffer = stream.loan(5s);  // Waits only while the receiver is behind.
  if (!buffer) return buffer.error();
  std::fill(buffer->bytes().begin(), buffer->bytes().end(), value);
  return stream.send(*std::move(buffer), {.timestamp = time, .deadline = 20ms, .timeout = 5s});
}

int main(int argc, char** argv) {
  const char* url = argc > 1 ? argv[1] : "tcp://127.0.0.1:5000";
  const VideoFormat picture{
      .width = 1920, .height = 1080, .rate = {50, 1}, .pixel_format = PixelFormat::pgroup_rgb_8};
  const AudioFormat sound{.sample_rate = 48000, .channels = 2, .max_samples = 48000 / 50};

  auto engine = Engine::create();
  if (!engine) return fail(engine.error());
  auto sender = Sender::open(*engine, {.to = {url}});
  if (!sender) return fail(sender.error());
  auto video = sender->add_stream({.name = "video", .format = picture});
  if (!video) return fail(video.error());
  auto audio = sender->add_stream({.name = "audio", .format = sound});
  if (!audio) return fail(audio.error());
  auto pacer = Pacer::create({.rate = picture.rate});
  if (!pacer) return fail(pacer.error());

  if (auto connected = sender->wait_connected(30s); !connected) return fail(connected.error());
  for (int frame = 0; frame < 50; ++frame) {
    const Timestamp time = pacer->wait().timestamp;
    const auto grey = static_cast<std::byte>(5 * frame);
    if (auto sent = send_filled(*video, grey, time); !sent) return fail(sent.error());
    if (auto sent = send_filled(*audio, std::byte{0}, time); !sent) return fail(sent.error());
  }
  if (auto flushed = sender->flush(5s); !flushed) return fail(flushed.error());

  for (const StreamStatus& stream : sender->status().streams) {
    std::printf("%s: %lu delivered, %lu late\n", stream.name.c_str(), stream.delivered,
                stream.late);
  }
}
