// Sends a wipe from a black picture to a white one. No frame is ever put together in memory: each
// is the top of one picture and the bottom of the other, sent from where they lie.

#include <array>
#include <framewire/clock.hpp>
#include <framewire/framewire.hpp>
#include <memory>
#include <vector>

#include "fail.hpp"

using namespace framewire;
using namespace std::chrono_literals;

struct Pictures {
  explicit Pictures(std::size_t bytes) : white(bytes, std::byte{255}), black(bytes, std::byte{0}) {}

  std::vector<std::byte> white;
  std::vector<std::byte> black;
};

int main(int argc, char** argv) {
  const char* url = argc > 1 ? argv[1] : "tcp://127.0.0.1:5000";
  const VideoFormat format{
      .width = 1280, .height = 720, .rate = {50, 1}, .pixel_format = PixelFormat::pgroup_rgb_8};
  const auto pictures = std::make_shared<Pictures>(format.frame_bytes());

  auto engine = Engine::create();
  if (!engine) return fail(engine.error());
  auto sender = Sender::open(*engine, {.to = {url}});
  if (!sender) return fail(sender.error());
  auto video = sender->add_stream({.name = "video", .format = format});
  if (!video) return fail(video.error());
  auto pacer = Pacer::create({.rate = format.rate});
  if (!pacer) return fail(pacer.error());

  // An RDMA adapter reads registered memory in place. It would copy any other memory once.
  const auto white = sender->register_memory({.bytes = pictures->white, .owner = pictures});
  if (!white) return fail(white.error());
  const auto black = sender->register_memory({.bytes = pictures->black, .owner = pictures});
  if (!black) return fail(black.error());

  if (auto connected = sender->wait_connected(30s); !connected) return fail(connected.error());
  for (std::uint32_t line = 30; line < format.height; line += 30) {
    const std::size_t edge = line * format.layout().planes[0].stride_bytes;
    const std::array segments{Segment(pictures->white).first(edge),
                              Segment(pictures->black).subspan(edge)};
    // The library holds `pictures` for as long as it or a device may read them.
    const SendOptions options{.timestamp = pacer->wait().timestamp, .timeout = 5s};
    if (auto sent = video->send(segments, pictures, options); !sent) return fail(sent.error());
  }
  if (auto flushed = sender->flush(5s); !flushed) return fail(flushed.error());

  for (const StreamStatus& stream : sender->status().streams) {
    std::printf("%lu frames delivered, %lu bytes copied\n", stream.delivered, stream.copied_bytes);
  }
}
