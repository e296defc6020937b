// Times the packing of 1080p frames on one core, and prints the medians in microseconds as JSON.

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <functional>
#include <vector>

#include "media/ffmpeg_codec.hpp"

namespace framewire {
namespace {

using test::media::FfmpegDecoder;
using test::media::FfmpegEncoder;

/// Aligned to a cache line, as loaned buffers and AVFrames are.
class Frame {
 public:
  explicit Frame(const VideoFormat& format)
      : lines_(format.frame_bytes() / sizeof(Line) + 1), size_(format.frame_bytes()) {}
  std::span<std::byte> bytes() { return std::as_writable_bytes(std::span(lines_)).first(size_); }

 private:
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  std::vector<Line> lines_;
  std::size_t size_;
};

void require(const Result<void>& result) {
  if (!result) throw std::runtime_error(std::string(result.error().message()));
}

struct Contestant {
  std::string name;
  std::function<void()> run;
  std::vector<double> microseconds{};
};

/// They take turns, so that all meet the same machine; each warms the caches for itself first.
void race(std::string_view format, std::vector<Contestant> contestants) {
  constexpr int kTurns = 8;
  constexpr int kWarmRuns = 3;
  constexpr int kTimedRuns = 5;
  for (int turn = 0; turn < kTurns; ++turn) {
    for (Contestant& contestant : contestants) {
      for (int run = -kWarmRuns; run < kTimedRuns; ++run) {
        const auto start = std::chrono::steady_clock::now();
        contestant.run();
        const std::chrono::duration<double, std::micro> took =
            std::chrono::steady_clock::now() - start;
        if (run >= 0) contestant.microseconds.push_back(took.count());
      }
    }
  }
  for (auto& [name, run, times] : contestants) {
    std::ranges::sort(times);
    std::printf(", \"%s %s\": %.1f", format.data(), name.c_str(), times[times.size() / 2]);
  }
}

void measure(PixelFormat pixels, const char* ffmpeg_codec) {
  const VideoFormat packed{.width = 1920, .height = 1080, .pixel_format = pixels};
  const VideoFormat planar{.width = 1920, .height = 1080, .pixel_format = *planar_form(pixels)};
  Frame picture(planar);
  Frame copy(planar);
  Frame frame(packed);
  std::uint32_t noise = 1;
  for (std::byte& byte : frame.bytes()) {
    noise = noise * 1664525 + 1013904223;
    byte = static_cast<std::byte>(noise >> 24);
  }
  require(unpack_pixels(frame.bytes(), packed, planes_of(planar, picture.bytes().data())));
  const ConstPlanes source = planes_of<const std::byte>(planar, picture.bytes().data());
  const Planes target = planes_of(planar, copy.bytes().data());

  std::vector<Contestant> contestants{
      {"memcpy", [&] { std::memcpy(target.data[0], source.data[0], copy.bytes().size()); }},
      {"pack", [&] { require(pack_pixels(source, packed, frame.bytes())); }},
      {"unpack", [&] { require(unpack_pixels(frame.bytes(), packed, target)); }}};
  std::optional<FfmpegEncoder> encoder;
  std::optional<FfmpegDecoder> decoder;
  if (ffmpeg_codec != nullptr) {
    encoder.emplace(ffmpeg_codec, planar, source.data[0]);
    decoder.emplace(ffmpeg_codec, packed, frame.bytes());
    contestants.push_back({"ffmpeg pack", [&] { encoder->encode(); }});
    contestants.push_back({"ffmpeg unpack", [&] { decoder->decode(); }});
  }
  race(to_string(pixels), std::move(contestants));
}

void measure_all() {
  std::printf("{\"instructions\": \"%s\"", packing_instructions().data());
  measure(PixelFormat::pgroup_422_10, "bitpacked");
  measure(PixelFormat::v210, "v210");
  for (const PixelFormat pixels :
       {PixelFormat::pgroup_422_8, PixelFormat::pgroup_422_12, PixelFormat::pgroup_422_10_alpha,
        PixelFormat::pgroup_rgb_8, PixelFormat::pgroup_rgb_10, PixelFormat::pgroup_rgb_12}) {
    measure(pixels, nullptr);
  }
  std::puts("}");
}

}  // namespace
}  // namespace framewire

int main() { framewire::measure_all(); }
