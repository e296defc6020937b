// Pipelines that are not live, between two gst-launch-1.0 processes.
#include "gstreamer/fixture.hpp"

namespace framewire::test {
namespace {

const std::string kSmall = "format=UYVP,width=320,height=180,framerate=50/1";
const std::string kStereo = "format=S24BE,rate=48000,channels=2";

TEST_F(Gstreamer, CarriesVideoAndAudioOverOnePortBitForBit) {
  const std::string video = pictures(100, kSmall);
  const std::string audio = sound(200, kStereo);
  Launch receiver("framewiresrc url=" + kAnyPort + " ! audio/x-raw ! " + file_sink("audio") +
                  " framewiresrc url=" + kAnyPort + " ! video/x-raw ! " + file_sink("video"));
  const std::string sink = " ! framewiresink sync=false url=" + receiver.url() + ' ';
  Launch(video + sink + audio + sink).finish();
  receiver.finish();
  EXPECT_TRUE(same_bytes(file("video"), reference(video)));
  EXPECT_TRUE(same_bytes(file("audio"), reference(audio)));
}

TEST_F(Gstreamer, LosesNothingWhenTheSenderStartsFirst) {
  const auto carry = [&](int frames) {
    const std::string video = pictures(frames, kSmall);
    Launch sender(video + " ! framewiresink sync=false url=" + kAnyPort + "?role=listen");
    sender.wait_to_say("New clock");
    Launch("framewiresrc url=" + sender.url() + "?role=connect ! " + file_sink("video")).finish();
    sender.finish();
    EXPECT_TRUE(same_bytes(file("video"), reference(video)));
  };
  carry(40);
  carry(3);  // These fit its queue, so it reaches its end before there is a receiver.
}

TEST_F(Gstreamer, LosesNothingToASlowPipeline) {
  write_file(directory / "in", reference(pictures(60, kSmall)));
  Launch receiver("framewiresrc depth=4 url=" + kAnyPort + " ! identity sleep-time=5000 ! " +
                  file_sink("video"));
  Launch("filesrc location=" + directory / "in" +
         " ! rawvideoparse format=uyvp width=320 height=180 ! framewiresink sync=false url=" +
         receiver.url())
      .finish();
  receiver.finish();
  EXPECT_TRUE(same_bytes(file("video"), file("in")));
}

TEST_F(Gstreamer, CopiesNoFrameOverTcpOrSharedMemory) {
  const std::string video = pictures(30, "format=I420,width=1280,height=720");
  const std::string expected = reference(video);
  for (const std::string& url : {kAnyPort, shared_memory_url()}) {
    Launch receiver("framewiresrc name=in url=" + url + " ! " + file_sink("video"));
    Launch sender(video + " ! queue ! framewiresink name=out sync=false url=" + receiver.url());
    sender.finish();
    receiver.finish();
    EXPECT_EQ(sender.count("out", "delivered"), 30U);
    EXPECT_EQ(sender.count("out", "copied-bytes"), 0U) << url;
    EXPECT_EQ(receiver.count("in", "bytes"), expected.size());
    EXPECT_EQ(receiver.count("in", "copied-bytes"), 0U) << url;
    EXPECT_TRUE(same_bytes(file("video"), expected));
  }
}

TEST_F(Gstreamer, CountsTheCopyThatSharedMemoryNeedsWithoutThePool) {
  Launch receiver("framewiresrc url=" + shared_memory_url() + " ! fakesink");
  Launch sender(
      pictures(5, "format=I420,width=1280,height=720") +
      " ! identity drop-allocation=true ! framewiresink name=out sync=false url=" + receiver.url());
  sender.finish();
  EXPECT_EQ(sender.count("out", "copied-bytes"), 5U * 1280 * 720 * 3 / 2);
}

TEST_F(Gstreamer, DealsStreamsToSourcesByName) {
  const std::string left = sound(20, "format=S16LE,rate=44100,channels=1");
  const std::string right = sound(3, "format=F32LE,rate=96000,channels=8", 20000);
  Launch receiver("framewiresrc url=" + kAnyPort + " ! " + file_sink("other") +
                  " framewiresrc stream-name=Français url=" + kAnyPort + " ! " +
                  file_sink("named"));
  const std::string sink = " ! framewiresink sync=false url=" + receiver.url() + ' ';
  Launch(left + sink + "stream-name=Français " + right + sink).finish();
  receiver.finish();
  EXPECT_TRUE(same_bytes(file("named"), reference(left)));
  EXPECT_TRUE(same_bytes(file("other"), reference(right)));
}

TEST_F(Gstreamer, EndsASourceWhoseStreamNeverCameWithTheOthers) {
  Launch receiver("framewiresrc url=" + kAnyPort + " ! audio/x-raw ! fakesink async=false" +
                  " framewiresrc url=" + kAnyPort + " ! video/x-raw ! fakesink async=false");
  Launch(pictures(3, kSmall) + " ! framewiresink url=" + receiver.url()).finish();
  receiver.finish(true);
  receiver.wait_to_say("the sender finished without an audio stream");
}

TEST_F(Gstreamer, StaysForTheNextSender) {
  const std::string first = pictures(10, kSmall);
  const std::string second = pictures(10, "format=NV12,width=64,height=48");
  Launch receiver("framewiresrc stay=true num-buffers=21 url=" + kAnyPort + " ! " +
                  file_sink("video"));
  for (const std::string& source : {first, second, pictures(1, kSmall)}) {
    Launch(source + " ! framewiresink sync=false url=" + receiver.url()).finish(true);
  }
  receiver.finish(true);
  EXPECT_TRUE(same_bytes(file("video"),
                         reference(first) + reference(second) + reference(pictures(1, kSmall))));
}

TEST_F(Gstreamer, SendsByTheSecondPathWhenTheFirstIsDown) {
  const std::string video = pictures(20, kSmall);
  const std::string second = shared_memory_url();
  Launch receiver("framewiresrc url=" + kAnyPort + " redundant-url=" + second + " ! " +
                  file_sink("video"));
  Launch(video + " ! framewiresink sync=false url=" + shared_memory_url() +
         " redundant-url=" + second)
      .finish(true);
  receiver.finish(true);
  EXPECT_TRUE(same_bytes(file("video"), reference(video)));
}

}  // namespace
}  // namespace framewire::test
