#include <gtest/gtest.h>

#include "framewire/clock.hpp"
#include "framewire/frame_time.hpp"
#include "support/process.hpp"
#include "support/streaming.hpp"

namespace framewire::test {
namespace {

/// Sends a steady level of sound, on a clock that starts at 0.
struct TalliedCamera {
  TalliedCamera(const Engine& engine, const std::string& url, const char* name, float sound_level)
      : sender(must(Sender::open(engine, {.to = {url}, .connection = {.name = name}}))),
        level(sound_level) {}

  void send(std::int64_t frame) {
    const SendOptions options{.timestamp = frame_time({25, 1}, frame)};
    send_filled(video, 0, options);
    Buffer sound = must(audio.loan(kPatience));
    std::fill_n(reinterpret_cast<float*>(sound.bytes().data()), 1920, level);
    must(audio.send(std::move(sound), options));
    while (const auto event = sender.next()) {
      if (const auto* news = std::get_if<TallyEvent>(&*event)) {
        lights += news->tally.programme ? "R" : (news->tally.preview ? "G" : "");
      }
    }
  }

  Sender sender;
  float level;
  Stream video = must(sender.add_stream({.name = "video", .format = video_format("64x36p25")}));
  Stream audio = must(sender.add_stream(
      {.name = "audio", .format = AudioFormat{48000, 1, SampleFormat::f32, false, "", 1920}}));
  std::string lights;
};

TEST(SwitcherExample, CutsBetweenTwoCamerasAndLightsTheirTallies) {
  Process switcher({EXAMPLE_SWITCHER, "tcp://127.0.0.1:0"});
  const std::string url = switcher.wait_for("listening at ");
  const Engine engine = must(Engine::create());
  TalliedCamera left(engine, url, "left", 0.25F);
  TalliedCamera right(engine, url, "right", 0.5F);
  Pacer pacer = must(Pacer::create({.rate = {25, 1}}));
  for (std::int64_t frame = 0; std::min(left.lights.size(), right.lights.size()) < 3; ++frame) {
    ASSERT_LT(frame, 1500);
    pacer.wait();
    left.send(frame);
    right.send(frame);
  }
  EXPECT_TRUE(contains("RGR GRG RGR", left.lights.substr(0, 3) + " " + right.lights.substr(0, 3)));
  left.sender.close();
  right.sender.close();
  EXPECT_EQ(switcher.wait(), 0);
  EXPECT_TRUE(contains(switcher.output(), "left: new picture, 1602 samples, peak 0.25"));
  EXPECT_TRUE(contains(switcher.output(), "right: new picture, 1601 samples, peak 0.50"));
}

}  // namespace
}  // namespace framewire::test
