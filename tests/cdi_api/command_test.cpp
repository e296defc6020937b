// Ordinary clips, from the framewire command to a CDI program.

#include "cdi_api/rig.hpp"
#include "support/process.hpp"
#include "support/results.hpp"

namespace framewire::test {
namespace {

class CdiFromCommand : public CdiRig {
 protected:
  static constexpr std::size_t kFrames = 5;

  struct Media {
    std::string config;
    std::string bytes;
  };

  std::string make_clip(const std::string& name, const std::string& sample_rate,
                        const Words& codecs) {
    listen(rx, kProtocolTypeAvm, rx_config(rx));
    output_of(Words{"ffmpeg", "-v", "error", "-f", "lavfi", "-i", "testsrc2=s=128x72:r=25:d=0.2",
                    "-f", "lavfi", "-i", "sine=d=0.2:r=" + sample_rate, "-ac", "2"} +
              codecs + Words{directory / name});
    return directory / name;
  }

  [[nodiscard]] Words sending(const std::string& clip) const {
    return {FRAMEWIRE_COMMAND, "send", clip, "tcp://127.0.0.1:" + std::to_string(rx.port)};
  }

  static std::string decoded(const std::string& clip, const Words& as) {
    return output_of(Words{"ffmpeg", "-v", "error", "-i", clip} + as + Words{"-"});
  }

  /// Sorts all that one sender has sent into `video` and `audio`.
  void collect() {
    ASSERT_EQ(rx.changes.next(), kCdiConnectionStatusConnected);
    ASSERT_EQ(rx.changes.next(), kCdiConnectionStatusDisconnected);
    video = audio = {};
    while (rx.received.size() != 0) {
      const Received received = rx.received.next();
      ASSERT_TRUE(received.config);
      Media& heard = contains(*received.config, "width=") ? video : audio;
      heard.config = *received.config;
      heard.bytes += received.bytes;
    }
  }

  TemporaryDirectory directory;
  Media video;
  Media audio;
};

TEST_F(CdiFromCommand, ProResWithPcmArrivesBitForBit) {
  const std::string clip = make_clip("clip.mov", "48000", {"-c:v", "prores", "-c:a", "pcm_s16le"});
  output_of(sending(clip));
  collect();
  EXPECT_TRUE(contains(video.config, "sampling=YCbCr422; depth=10; width=128; height=72;"));
  EXPECT_TRUE(video.bytes == decoded(clip, {"-c:v", "bitpacked", "-f", "rawvideo"}));
  EXPECT_TRUE(contains(audio.config, "order=ST; rate=48kHz;"));
  EXPECT_TRUE(audio.bytes == decoded(clip, {"-f", "s24be"}));
}

TEST_F(CdiFromCommand, H264ArrivesAndItsSoundAt44100DoesOnceTheAdviceIsTaken) {
  const std::string clip = make_clip("clip.mp4", "44100", {"-c:v", "libx264", "-c:a", "aac"});
  const std::string advice = "resample 44100 Hz (framewire send --sample-rate 48000)";
  Process sender(sending(clip));
  EXPECT_EQ(sender.wait(), 1);
  EXPECT_TRUE(contains(sender.errors(), advice));
  EXPECT_TRUE(contains(log.next(), advice));
  collect();
  EXPECT_TRUE(contains(video.config, "sampling=YCbCr422; depth=8;"));
  EXPECT_TRUE(video.bytes == decoded(clip, {"-vf", "scale=flags=neighbor,format=yuv422p",
                                            "-pix_fmt", "uyvy422", "-f", "rawvideo"}));
  EXPECT_EQ(audio.config, "");

  output_of(sending(clip) + Words{"--sample-rate", "48000"});
  collect();
  EXPECT_EQ(video.bytes.size(), kFrames * 128 * 72 * 2);
  EXPECT_TRUE(contains(audio.config, "order=ST; rate=48kHz;"));
  EXPECT_GE(audio.bytes.size(), kFrames * 1920 * 6);
}

}  // namespace
}  // namespace framewire::test
