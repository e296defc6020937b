#include "framewire/key.hpp"
#include "gstreamer/fixture.hpp"
#include "support/must.hpp"

namespace framewire::test {
namespace {

void expect_failure(Launch& launch, const std::string& words) {
  const int status = launch.wait();
  EXPECT_TRUE(status == 1 || status == 255) << status << ": " << launch.said();
  EXPECT_NE(launch.errors().find(words), std::string::npos) << launch.said();
}

void expect_failure(const std::string& pipeline, const std::string& words) {
  Launch launch(pipeline);
  expect_failure(launch, words);
}

TEST_F(Gstreamer, SaysWhichSettingIsWrong) {
  const std::string url = " url=" + shared_memory_url();
  expect_failure("videotestsrc ! framewiresink", "set the url property");
  expect_failure("framewiresrc ! fakesink", "set the url property");
  expect_failure("videotestsrc ! framewiresink url=pigeon://127.0.0.1:1", "pigeon");
  expect_failure("framewiresrc url=pigeon://127.0.0.1:1 ! fakesink", "pigeon");
  expect_failure("framewiresrc key-file=" + directory / "no.key" + url + " ! fakesink", "no.key");
  expect_failure("videotestsrc ! framewiresink stream-name=a" + url +
                     " videotestsrc ! framewiresink stream-name=a" + url,
                 "has the stream-name \"a\"");
  expect_failure("framewiresrc" + url + " ! fakesink framewiresrc redundant-url=" + kAnyPort + url +
                     " ! fakesink",
                 "give them the same redundant-url");
}

TEST_F(Gstreamer, SaysThatAPortIsInUse) {
  Launch first("framewiresrc url=" + kAnyPort + " ! fakesink");
  expect_failure("framewiresrc url=" + first.url() + " ! fakesink", "in use");
}

TEST_F(Gstreamer, SaysThatBuffersAreNotFrames) {
  write_file(directory / "bytes", std::string(10001, 'x'));
  const std::string source = "filesrc location=" + directory / "bytes" + " ! ";
  const std::string sink = "framewiresink url=" + shared_memory_url();
  expect_failure(source + sink, "a buffer came without caps");
  expect_failure(source + "video/x-raw,format=RGB,width=64,height=64,framerate=1/1 ! " + sink,
                 "a buffer has 4096 bytes");
  expect_failure(
      source + "audio/x-raw,format=S24BE,rate=48000,channels=1,layout=interleaved ! " + sink,
      "ends inside a sample");
}

TEST_F(Gstreamer, TimesOutWithoutAPeer) {
  expect_failure("framewiresrc timeout=100 url=" + kAnyPort + " ! video/x-raw ! fakesink",
                 "timed out after 100 ms without a video stream");
  expect_failure(
      "videotestsrc num-buffers=1 ! framewiresink timeout=100 url=" + shared_memory_url(),
      "timed out after 100 ms without a receiver");
}

TEST_F(Gstreamer, SaysThatDownstreamDoesNotTakeTheFormat) {
  Launch receiver("framewiresrc url=" + kAnyPort + " ! video/x-raw,format=RGB ! fakesink");
  Launch sender(pictures(1, "format=UYVY") + " ! framewiresink url=" + receiver.url());
  expect_failure(receiver, "which downstream does not take; put videoconvert after the source");
}

TEST_F(Gstreamer, TellsBothEndsOfAStreamNameThatMatchesNothing) {
  Launch receiver("framewiresrc stream-name=cam2 url=" + kAnyPort + " ! fakesink");
  Launch sender(pictures(20, "format=UYVY") +
                " ! framewiresink sync=false stream-name=cam1 url=" + receiver.url());
  sender.finish(true);
  sender.wait_to_say("a receiver declines the stream \"cam1\"");
  expect_failure(receiver, "without a stream named \"cam2\"; on offer: \"cam1\"");
}

TEST_F(Gstreamer, AdmitsOnlyTheSenderWithTheKey) {
  must(must(Key::generate()).save(directory / "right"));
  must(must(Key::generate()).save(directory / "wrong"));
  Launch receiver("framewiresrc key-file=" + directory / "right" + " url=" + kAnyPort + " ! " +
                  file_sink("video"));
  const std::string sink = " ! framewiresink sync=false url=" + receiver.url() + " key-file=";
  {
    Launch stranger(pictures(5, "format=RGB") + sink + directory / "wrong");
    stranger.wait_to_say("refused");
  }
  const std::string video = pictures(5, "format=UYVY");
  Launch(video + sink + directory / "right").finish();
  receiver.finish(true);
  EXPECT_TRUE(same_bytes(file("video"), reference(video)));
}

}  // namespace
}  // namespace framewire::test
