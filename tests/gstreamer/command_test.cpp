// With `framewire send` and `framewire recv`, and FFmpeg as the judge of layouts.
#include <utility>

#include "gstreamer/fixture.hpp"

namespace framewire::test {
namespace {

Words command(const std::string& arguments) {
  return Words{FRAMEWIRE_COMMAND} + words_of(arguments);
}

std::string decoded(const std::string& path, const std::string& arguments) {
  return output_of(words_of("ffmpeg -v error -i " + path + ' ' + arguments + " -"));
}

const std::string kUnpack =
    " ! videoconvert dither=none chroma-mode=none ! video/x-raw,format=I422_10LE";

TEST_F(Gstreamer, PlaysTheBarsAndToneThatRecvRecords) {
  const auto play = [&](const std::string& format) {
    const std::string path = directory / (format + ".nut");
    Process recorder(command("recv " + kAnyPort + ' ' + path));
    Launch player("framewiresrc name=in url=" + kAnyPort + kUnpack + " ! " + file_sink("video") +
                  " framewiresrc url=" + kAnyPort + " ! audio/x-raw ! " + file_sink("audio"));
    output_of(command("send bars " + player.url() + ' ' + recorder.wait_for("listening at ") +
                      " --fast --frames 10 --format " + format));
    player.finish();
    ASSERT_EQ(recorder.wait(), 0) << recorder.errors();
    EXPECT_TRUE(same_bytes(file("video"), decoded(path, "-an -fps_mode passthrough -f rawvideo")));
    EXPECT_TRUE(same_bytes(file("audio"), decoded(path, "-vn -f s24be")));
    // Fields travel one after the other, and are woven for GStreamer.
    const bool woven = format.find('i') != std::string::npos;
    EXPECT_EQ(player.count("in", "copied-bytes"), woven ? player.count("in", "bytes") : 0);
  };
  play("640x360p25");
  play("640x360i50");
}

TEST_F(Gstreamer, RecvRecordsThePicturesAndSoundThatWereSent) {
  const auto record = [&](const std::string& scan) {
    // A moving ball differs from row to row, so that fields in the wrong order would show.
    const std::string video =
        "videotestsrc pattern=ball num-buffers=10 ! "
        "video/x-raw,format=UYVP,width=320,height=180,framerate=25/1,interlace-mode=" +
        scan;
    const std::string audio = sound(40, "format=S16LE,rate=48000,channels=2");
    const std::string path = directory / "out.nut";
    Process receiver(command("recv " + kAnyPort + ' ' + path + " --overwrite"));
    const std::string sink = " ! framewiresink url=" + receiver.wait_for("listening at ") + ' ';
    Launch(video + sink + audio + sink).finish();
    ASSERT_EQ(receiver.wait(), 0) << receiver.errors();
    EXPECT_TRUE(same_bytes(decoded(path, "-an -fps_mode passthrough -f rawvideo"),
                           reference(video + kUnpack)))
        << scan;
    EXPECT_TRUE(same_bytes(decoded(path, "-vn -f s16le"), reference(audio)));
  };
  record("progressive");
  record("interleaved,field-order=bottom-field-first");
}

// The rows are not a multiple of four bytes, the sound is planar, and 12-bit groups have no twin.
TEST_F(Gstreamer, PlaysAFileThatSendDecodes) {
  const auto play = [&](const std::string& pixels) {
    const std::string clip = directory / (pixels + ".mkv");
    output_of(
        words_of("ffmpeg -v error -f lavfi -i testsrc2=s=330x180:r=25:d=0.4 -f lavfi -i "
                 "sine=d=0.4 -ac 6 -c:v ffv1 -c:a alac -sample_fmt s16p -pix_fmt " +
                 pixels + ' ' + clip));
    Launch receiver("framewiresrc url=" + kAnyPort + " ! video/x-raw ! " + file_sink("video") +
                    " framewiresrc url=" + kAnyPort +
                    " ! audio/x-raw,channel-mask=(bitmask)0x3f ! " + file_sink("audio"));
    const bool narrow = pixels == "yuv420p";
    output_of(command("send " + clip + ' ' + receiver.url() + " --fast" +
                      (narrow ? "" : " --pixel-format pgroup")));
    receiver.finish();
    EXPECT_TRUE(same_bytes(file("audio"), decoded(clip, "-vn -f s16le")));

    // GStreamer pads each row of 330 or 165 bytes to a multiple of four.
    std::string expected = decoded(clip, "-an -f rawvideo");
    if (narrow) {
      const std::string tight = std::exchange(expected, {});
      for (std::size_t at = 0, row = 0; at < tight.size(); row = (row + 1) % 360) {
        const std::size_t bytes = row < 180 ? 330 : 165;
        expected.append(tight, at, bytes).append(row < 180 ? 2 : 3, '\0');
        at += bytes;
      }
    }
    EXPECT_TRUE(same_bytes(file("video"), expected)) << pixels;
  };
  play("yuv420p");
  play("yuv444p12le");
}

}  // namespace
}  // namespace framewire::test
