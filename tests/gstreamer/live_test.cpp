// Peers that come and go, and signals.
#include "gstreamer/fixture.hpp"

namespace framewire::test {
namespace {

const std::string kCamera =
    "videotestsrc is-live=true ! video/x-raw,format=GRAY8,width=64,height=48,framerate=100/1";
constexpr std::size_t kCameraFrameBytes = 64 * 48;

TEST_F(Gstreamer, ASourceCarriesOnWithTheSenderThatFollowsAKilledOne) {
  Launch receiver("framewiresrc url=" + kAnyPort + " ! " + file_sink("video"));
  Launch first(kCamera + " ! framewiresink url=" + receiver.url());
  receiver.wait_until([&] { return !file("video").empty(); }, "record");
  first.signal(SIGKILL);
  receiver.wait_to_say("disconnected");

  const std::string video = pictures(10, "format=UYVY,width=128,height=72");
  Launch(video + " ! framewiresink sync=false url=" + receiver.url()).finish();
  receiver.finish(true);
  EXPECT_TRUE(file("video").ends_with(reference(video)));
}

TEST_F(Gstreamer, ALiveSinkKeepsTimeAloneAndServesEachReceiverThatComes) {
  Launch sender("-e " + kCamera + " ! framewiresink name=out url=" + kAnyPort + "?role=listen");
  for (int visit = 0; visit < 2; ++visit) {
    Launch("framewiresrc num-buffers=5 url=" + sender.url() + "?role=connect ! " +
           file_sink("video"))
        .finish(true);
    EXPECT_EQ(file("video").size(), 5 * kCameraFrameBytes);
  }
  sender.signal(SIGINT);
  sender.finish(true);
  EXPECT_GE(sender.count("out", "delivered") + sender.count("out", "unconfirmed"), 10U);
}

TEST_F(Gstreamer, ALiveSinkEndsWithoutAReceiverAndCountsWhatItDropped) {
  Launch sender("audiotestsrc is-live=true num-buffers=5 ! framewiresink name=out url=" +
                shared_memory_url());
  sender.finish();
  EXPECT_EQ(sender.count("out", "dropped"), 5U);
}

TEST_F(Gstreamer, ASourceWithoutAStreamDoesNotHoldUpThePipeline) {
  const std::string source = "framewiresrc url=" + kAnyPort;
  Launch receiver(source + " depth=3 ! video/x-raw ! " + file_sink("video") + " async=true " +
                  source + " ! audio/x-raw ! " + file_sink("audio") + " async=true");
  const std::string video = pictures(30, "format=UYVY,width=128,height=72");
  Launch(video + " ! framewiresink sync=false url=" + receiver.url()).finish();
  receiver.wait_to_say("still without an audio stream");
  receiver.finish(true);
  EXPECT_TRUE(same_bytes(file("video"), reference(video)));
  EXPECT_TRUE(file("audio").empty());
}

TEST_F(Gstreamer, ASinkDialsAgainAndSendsTheRestToTheNextReceiver) {
  const std::string url = shared_memory_url();
  const std::string video = pictures(60, "format=UYVY,width=128,height=72");
  Launch sender(video + " ! framewiresink sync=false url=" + url);
  Launch("framewiresrc depth=3 num-buffers=2 url=" + url + " ! fakesink").finish();
  Launch("framewiresrc url=" + url + " ! " + file_sink("rest")).finish();
  sender.finish(true);
  EXPECT_GE(file("rest").size(), 50U * 128 * 72 * 2);
  EXPECT_TRUE(reference(video).ends_with(file("rest")));
}

TEST_F(Gstreamer, CtrlCEndsElementsThatAreWaitingForAPeer) {
  Launch source("framewiresrc url=" + kAnyPort + " ! fakesink");
  Launch draining_source("-e framewiresrc url=" + kAnyPort + " ! fakesink");
  Launch full_sink("videotestsrc ! framewiresink url=" + shared_memory_url());
  Launch ending_sink("videotestsrc num-buffers=1 ! framewiresink url=" + shared_memory_url());
  full_sink.wait_to_say("still without a receiver");
  ending_sink.wait_to_say("still without a receiver");
  source.wait_to_say("New clock");
  draining_source.wait_to_say("New clock");
  for (Launch* launch : {&source, &draining_source, &full_sink, &ending_sink}) {
    launch->signal(SIGINT);
    launch->finish(true);
  }
}

TEST_F(Gstreamer, CtrlCEndsASinkWhoseReceiverHasFrozen) {
  Launch receiver("framewiresrc url=" + kAnyPort + " ! " + file_sink("video"));
  Launch sender("videotestsrc ! video/x-raw,format=GRAY8 ! framewiresink url=" + receiver.url());
  receiver.wait_until([&] { return !file("video").empty(); }, "record");
  sender.wait_to_say("New clock");
  receiver.stop();
  sender.signal(SIGINT);
  sender.finish(true);
}

}  // namespace
}  // namespace framewire::test
