// Each kind of output, and each layout on the wire.

#include "e2e/fixture.hpp"
#include "framewire/riff.hpp"

namespace framewire::test {
namespace {

class Outputs : public Command {
 protected:
  /// 4:2:2 10-bit within the values that v210 holds, interlaced and anamorphic, with sound.
  std::string make_broadcast_clip() {
    return make(
        "clip.mkv",
        "-f lavfi -i "
        "testsrc2=s=100x72:d=0.2,format=yuv422p10le,limiter=4:1019,setfield=tff,setsar=16/15 "
        "-f lavfi -i sine=r=48000:d=0.2 -c:v ffv1 -c:a pcm_s16le -field_order tt");
  }
};

TEST_F(Outputs, EveryContainerKeepsPixelsFieldsAndAspect) {
  const auto clip = make_broadcast_clip();
  const Words original = pictures(clip);
  const std::string sound = samples(clip);
  for (const auto& [name, codec] :
       {std::pair{"out.mkv", "ffv1"}, {"out.mov", "v210"}, {"out.y4m", "rawvideo"}}) {
    SCOPED_TRACE(name);
    const auto out = carry(clip, name);
    EXPECT_EQ(pictures(out), original);
    EXPECT_TRUE(probe(out, "stream=codec_name,sample_aspect_ratio,field_order")
                    .starts_with(std::string(codec) + ",16:15,t"));
    if (!out.ends_with("y4m")) {
      EXPECT_EQ(samples(out), sound);
    }
  }
}

TEST_F(Outputs, OddSizesAreOrdinary) {
  const auto clip =
      make("odd.mkv", "-f lavfi -i testsrc=s=131x67:d=0.12 -pix_fmt yuv420p -c:v ffv1");
  const Words original = pictures(clip);
  for (const char* name : {"out.nut", "out.mkv", "out.y4m"}) {
    EXPECT_EQ(pictures(carry(clip, name)), original) << name;
  }
  const auto movie = carry(clip, "out.mov");
  EXPECT_EQ(probe(movie, "frame=width,height"), "131,67 131,67 131,67");
}

TEST_F(Outputs, WavHoldsTheSamples) {
  const auto clip = make_clip();
  EXPECT_EQ(samples(carry(clip, "out.wav")), samples(clip));
}

TEST_F(Outputs, SoundThatChangesItsRateIsResampledToTheFirst) {
  const auto other = make("mono.flac", "-f lavfi -i sine=r=44100:d=1");
  listen({directory / "out.wav", "--stay"});
  output_of(framewire(Words{"send", "bars", url} + split("--format 64x36p50 --fast --frames 1")));
  output_of(framewire({"send", other, url, "--fast"}));
  receiver->signal(SIGINT);
  ASSERT_EQ(receiver->wait(), 0) << receiver->errors();
  const std::string heard = decode(directory / "out.wav", "-f s16le").substr(960 * 4);
  const std::string expected = decode(other, "-ar 48000 -ac 2 -f s16le");
  ASSERT_NEAR(heard.size() / 4.0, 48000, 32);
  for (std::size_t at = 0; at < heard.size(); at += 2) {
    ASSERT_NEAR(*reinterpret_cast<const std::int16_t*>(&heard[at]),
                *reinterpret_cast<const std::int16_t*>(&expected[at]), 2)
        << at;
  }
}

TEST_F(Outputs, PngHoldsTheLastFrame) {
  const auto clip = make("rgb.nut", "-f lavfi -i testsrc=s=65x49:d=0.2 -c:v png");
  EXPECT_EQ(pictures(carry(clip, "last.png")), Words{pictures(clip).back()});
}

TEST_F(Outputs, RawHoldsWhatFfmpegWouldPack) {
  const auto clip =
      make("clip.nut", "-f lavfi -i testsrc2=s=96x32:d=0.12 -pix_fmt yuv422p10le -c:v ffv1");
  for (const auto& [layout, codec] :
       {std::pair{"pgroup", "-c:v bitpacked"}, {"v210", "-c:v v210"}, {"yuv422p10le", ""}}) {
    const auto out =
        carry(clip, std::string(layout) + ".raw", std::string("--pixel-format ") + layout);
    EXPECT_TRUE(read_file(out) == decode(clip, std::string(codec) + " -f rawvideo")) << layout;
  }
}

TEST_F(Outputs, RawHoldsTheStreamThatWasAddedFirst) {
  const auto out = carry("bars", "out.raw", "--format 640x360p50 --frames 2");
  EXPECT_EQ(std::filesystem::file_size(out), 2U * 640 * 360 * 5 / 2);
}

TEST_F(Outputs, MediaIsConvertedToWhatAwsCdiCarries) {
  const auto clip = make_clip();
  const auto out = directory / "out.nut";
  url = "cdi://127.0.0.1:0?provider=sockets";
  listen({out, "--frames", "12"});
  Process sender(framewire({"send", clip, url, "--fast"}));
  EXPECT_TRUE(contains(sender.wait_for("AWS CDI cannot carry"), "pgroup_422_8"));
  ASSERT_EQ(receiver->wait(), 0) << receiver->errors();
  EXPECT_EQ(pictures(out), pictures(clip, "-frames:v 12 -pix_fmt yuv422p"));
  EXPECT_EQ(probe(out, "stream=codec_name,sample_rate", "a"), "pcm_s24le,48000");
}

TEST_F(Outputs, AwsCdiGetsTheBottomFieldFirstAsFfmpegWouldTurnIt) {
  const auto clip = make("clip.mkv",
                         "-f lavfi -i testsrc2=s=100x72:d=0.2,format=yuv422p10le,setfield=bff "
                         "-c:v ffv1 -field_order bb");
  const auto out = directory / "out.mkv";
  url = "cdi://127.0.0.1:0?provider=sockets";
  listen({out, "--frames", "5"});
  Process sender(framewire({"send", clip, url, "--fast"}));
  EXPECT_TRUE(contains(sender.wait_for("AWS CDI cannot carry"), "bff"));
  ASSERT_EQ(receiver->wait(), 0) << receiver->errors();
  EXPECT_EQ(pictures(out), pictures(clip, "-vf setfield=bff,fieldorder=tff"));
  EXPECT_NE(pictures(out), pictures(clip));
}

TEST_F(Outputs, PackedLayoutsAreUnpackedForARecording) {
  const auto clip = make_broadcast_clip();
  const Words original = pictures(clip);
  EXPECT_EQ(pictures(carry(clip, "a.nut", "--pixel-format pgroup")), original);
  EXPECT_EQ(pictures(carry(clip, "b.mkv", "--pixel-format V210")), original);
}

TEST_F(Outputs, AnFfmpegLayoutIsConvertedAsFfmpegDoesIt) {
  const auto clip = make_clip();
  EXPECT_EQ(pictures(carry(clip, "out.nut", "--pixel-format yuv444p10le")),
            pictures(clip, "-pix_fmt yuv444p10le"));
}

TEST_F(Outputs, BarsHaveTheirColoursInBothFieldsAndTheirTimes) {
  const auto out = carry("bars", "bars.nut", "--format 280x144i59.94 --frames 5");
  EXPECT_EQ(probe(out, "frame=pts_time"), "0.000000 0.033367 0.066733 0.100100 0.133467");
  EXPECT_TRUE(samples(out, "-f s24be").starts_with(std::to_string(8008 * 6) + " bytes"));
  // Two lines of the red bar at 75%: Y 204, Cb 435, Cr 848.
  const std::string red = decode(out, "-an -frames:v 1 -vf crop=2:2:220:80 -f rawvideo");
  EXPECT_EQ(red, std::string("\xcc\0\xcc\0\xcc\0\xcc\0\xb3\x01\xb3\x01\x50\x03\x50\x03", 16));
  const Words hashes = pictures(out);
  EXPECT_NE(hashes[0], hashes[1]);
}

TEST_F(Outputs, AncillaryDataGoesAPayloadAFrame) {
  const auto write = [&](const std::string& name, int payloads) {
    auto riff = must(RiffWriter::create(directory / name));
    for (int index = 0; index < payloads; ++index) {
      must(riff.write(
          std::vector(static_cast<std::size_t>(4 + 4 * (index % 3)), std::byte(index % 3))));
    }
    return directory / name;
  };
  const auto three = write("three.riff", 3);
  listen({directory / "out.nut", "--anc", directory / "once.riff"});
  send("bars", split("--format 64x36p50 --fast --frames 7 --anc") + Words{three});
  EXPECT_EQ(read_file(directory / "once.riff"), read_file(three));
  EXPECT_FALSE(contains(receiver->errors(), "does not hold"));

  listen({"--anc", directory / "looped.riff", "--verify"});
  send("bars", split("--format 64x36p50 --fast --frames 7 --loop --anc") + Words{three});
  EXPECT_EQ(read_file(directory / "looped.riff"), read_file(write("seven.riff", 7)));
}

class CutShort : public Command, public testing::WithParamInterface<const char*> {};

TEST_P(CutShort, StillPlays) {
  const auto out = directory / (std::string("cut.") + GetParam());
  listen({out});
  const Process sender(framewire({"send", "bars", url, "--format", "160x90p50"}));
  wait_for_bytes(out, 100'000);
  receiver->signal(SIGKILL);
  receiver->wait();
  if (out.ends_with("wav")) {
    EXPECT_GT(decode(out, "-f s24le").size(), 90'000U);
  } else {
    EXPECT_GE(pictures(out).size(), 1U);
  }
}

INSTANTIATE_TEST_SUITE_P(Recording, CutShort, testing::Values("nut", "mkv", "mov", "y4m", "wav"),
                         [](const auto& kind) { return kind.param; });

}  // namespace
}  // namespace framewire::test
