// Senders that are restarted, hang, wake up or share a name.
#include <list>
#include <map>
#include <optional>
#include <thread>
#include <utility>

#include "gstreamer/fixture.hpp"
#include "gstreamer/pipeline.hpp"

namespace framewire::test {
namespace {

/// The cameras of a test are told apart by the width of their pictures.
std::string camera_of_width(int width, const std::string& url, const std::string& name = "cam") {
  return "videotestsrc is-live=true ! video/x-raw,format=GRAY8,height=8,framerate=100/1,width=" +
         std::to_string(width) + " ! framewiresink name=out source-name=" + name + " url=" + url;
}

/// A pipeline with a source for each of `sinks`. It checks that time never goes back.
class Viewer {
 public:
  explicit Viewer(const Words& sinks = {"app"}, const std::string& properties = "")
      : pipeline_(describe(sinks, properties)), url_(pipeline_.url("app-source")) {}

  [[nodiscard]] const std::string& url() const { return url_; }

  /// Returns the first picture of width `to`. Only those of width `from` may come before it.
  Sample skip(int from, int to, const char* sink = "app") {
    const auto deadline = std::chrono::steady_clock::now() + std::chrono::seconds(60);
    while (std::chrono::steady_clock::now() < deadline) {
      Sample sample = pipeline_.pull(sink);
      if (!sample) break;
      const GstClockTime time = buffer_of(sample)->pts;
      EXPECT_GE(time, std::exchange(last_times_[sink], time));
      const int width = static_cast<int>(gst_buffer_get_size(buffer_of(sample)) / 8);
      if (width == to) return sample;
      if (width != from) throw std::runtime_error("a picture of width " + std::to_string(width));
    }
    throw std::runtime_error("no picture of width " + std::to_string(to));
  }

  void expect_steady(int width, const char* sink = "app") {
    for (int picture = 0; picture < 30; ++picture) skip(0, width, sink);
  }

  /// The two, with the one that gets a picture in front.
  std::pair<const char*, const char*> first_to_play(const char* one, const char* other) const {
    for (int round = 0; round < 6000; ++round, std::swap(one, other)) {
      if (pipeline_.try_pull(one, 10 * GST_MSECOND)) return {one, other};
    }
    throw std::runtime_error("no picture came");
  }

  void wait_for_warning(std::string_view words) const { pipeline_.wait_for_warning(words); }

 private:
  static std::string describe(const Words& sinks, const std::string& properties) {
    std::string text;
    for (const std::string& sink : sinks) {
      text.append("framewiresrc stay=true name=").append(sink).append("-source url=");
      text.append(kAnyPort).append(" ").append(properties);
      text.append(" ! appsink sync=false async=false name=").append(sink).append(" ");
    }
    return text;
  }

  Pipeline pipeline_;
  std::string url_;
  std::map<std::string, GstClockTime> last_times_;
};

bool is_discontinuous(const Sample& sample) { return GST_BUFFER_IS_DISCONT(buffer_of(sample)); }

TEST_F(Gstreamer, ASourceFollowsItsSenderHoweverThatIsRestarted) {
  Viewer viewer;
  std::list<Launch> cameras;
  cameras.emplace_back(camera_of_width(16, viewer.url()));
  viewer.skip(0, 16);
  int width = 16;
  for (const int signal : {SIGINT, SIGKILL, SIGSTOP}) {
    if (signal == SIGSTOP) {
      cameras.back().stop();
    } else {
      cameras.back().signal(signal);
      cameras.back().wait();
    }
    cameras.emplace_back(camera_of_width(width + 16, viewer.url()));
    EXPECT_TRUE(is_discontinuous(viewer.skip(width, width + 16))) << signal;
    viewer.expect_steady(width += 16);
  }
}

// The successor must come before the silence has timed out, so a run that the machine has held up
// for half of that time is made again.
TEST_F(Gstreamer, AHungSendersSuccessorComesBeforeASourceThatStandsBy) {
  for (int attempt = 0; attempt < 20; ++attempt) {
    Viewer viewer;
    const Launch hung(camera_of_width(16, viewer.url()));
    viewer.skip(0, 16);
    const Pipeline other(camera_of_width(32, viewer.url(), "other"));
    viewer.wait_for_warning("of other is discarded");
    const auto start = std::chrono::steady_clock::now();
    const auto is_in_time = [start] {
      return std::chrono::steady_clock::now() - start < std::chrono::milliseconds(450);
    };
    hung.stop();
    const Pipeline successor(camera_of_width(48, viewer.url()));
    while (successor.count("out", "delivered") == 0 && is_in_time()) std::this_thread::yield();
    if (!is_in_time()) continue;
    viewer.skip(16, 48);
    viewer.expect_steady(48);
    return;
  }
  FAIL() << "the successor was never taken in time";
}

TEST_F(Gstreamer, ASenderThatWakesUpWaitsUntilItsSuccessorHasLeft) {
  Viewer viewer;
  Launch first(camera_of_width(16, viewer.url()));
  viewer.skip(0, 16);
  first.stop();
  Launch stand_in(camera_of_width(32, viewer.url()));
  viewer.skip(16, 32);
  first.signal(SIGCONT);
  viewer.expect_steady(32);
  stand_in.signal(SIGINT);
  EXPECT_TRUE(is_discontinuous(viewer.skip(32, 16)));
  viewer.expect_steady(16);
}

TEST_F(Gstreamer, TwoLiveSendersOfOneNameAreNotMixed) {
  Viewer viewer;
  Launch first(camera_of_width(16, viewer.url()));
  viewer.skip(0, 16);
  const Launch namesake(camera_of_width(32, viewer.url()));
  viewer.wait_for_warning("of cam is discarded");
  viewer.expect_steady(16);
  first.signal(SIGKILL);
  EXPECT_TRUE(is_discontinuous(viewer.skip(16, 32)));
}

TEST_F(Gstreamer, SourcesKeepTheirCamerasWhicheverReturnsFirst) {
  Viewer viewer({"app", "second"});
  std::list<Pipeline> cameras;
  cameras.emplace_back(camera_of_width(16, viewer.url(), "left"));
  const auto [left, right] = viewer.first_to_play("app", "second");
  cameras.emplace_back(camera_of_width(32, viewer.url(), "right"));
  viewer.skip(0, 32, right);
  cameras.clear();
  cameras.emplace_back(camera_of_width(64, viewer.url(), "right"));
  viewer.skip(32, 64, right);
  cameras.emplace_back(camera_of_width(48, viewer.url(), "left"));
  viewer.skip(16, 48, left);
}

TEST_F(Gstreamer, ASourceWithASourceNameTakesNoOther) {
  Viewer viewer({"app"}, "source-name=right");
  const Pipeline left(camera_of_width(16, viewer.url(), "left"));
  left.wait_for_warning("declines the stream");
  const Pipeline right(camera_of_width(32, viewer.url(), "right"));
  viewer.expect_steady(32);
}

TEST_F(Gstreamer, ASourceKeepsToItsStreamWhenASuccessorOffersAnotherFirst) {
  Viewer viewer;
  std::optional<Pipeline> first(camera_of_width(16, viewer.url()) + " stream-name=main");
  viewer.skip(0, 16);
  first.reset();
  const Pipeline wide(camera_of_width(32, viewer.url()) + " stream-name=wide");
  viewer.skip(16, 32);
  const Pipeline again(camera_of_width(48, viewer.url()) + " stream-name=main");
  viewer.skip(32, 48);
  viewer.expect_steady(48);
}

TEST_F(Gstreamer, ASinkThatIsStoppedSaysWhatItGaveUp) {
  const Pipeline sender(pictures(3, "format=GRAY8,width=16,height=8") +
                        " ! framewiresink name=out sync=false url=" + shared_memory_url());
  sender.wait_for_warning("still without a receiver");
  sender.set_state(GST_STATE_READY);
  sender.wait_for_warning("stopped with 3 payloads not delivered");
  EXPECT_EQ(sender.count("out", "dropped"), 3U);
}

}  // namespace
}  // namespace framewire::test
