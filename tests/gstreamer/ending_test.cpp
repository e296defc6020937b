// How streams end, as an application sees it.
#include <chrono>
#include <mutex>
#include <set>
#include <thread>

#include "framewire/framewire.hpp"
#include "gstreamer/fixture.hpp"
#include "gstreamer/pipeline.hpp"
#include "support/must.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

/// Whether the end of the stream comes, and no error before it.
bool reaches_its_end(const Pipeline& pipeline) {
  const auto wanted = static_cast<GstMessageType>(GST_MESSAGE_EOS | GST_MESSAGE_ERROR);
  GstMessage* message =
      gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline.get()), 60 * GST_SECOND, wanted);
  if (message == nullptr) return false;
  const bool ended = GST_MESSAGE_TYPE(message) == GST_MESSAGE_EOS;
  gst_message_unref(message);
  return ended;
}

TEST_F(Gstreamer, ASinkThatDropsEndsThoughItsReceiverHasStoppedTaking) {
  const Engine engine = must(Engine::create());
  Receiver receiver = must(Receiver::open(engine, {.from = {kAnyPort}, .intake = {.depth = 1}}));
  const Pipeline pipeline(
      "appsrc name=app format=time caps=video/x-raw,format=GRAY8,width=8,height=8,framerate=50/1 ! "
      "framewiresink sync=false slow-receiver=drop url=" +
      receiver.listening_urls().front());
  GstAppSrc* app = GST_APP_SRC(pipeline["app"]);
  const auto push = [app] {
    GstBuffer* frame = gst_buffer_new_allocate(nullptr, 64, nullptr);
    gst_buffer_memset(frame, 0, 0, 64);
    gst_app_src_push_buffer(app, frame);
  };
  push();
  std::optional<ReceiverEvent> event = receiver.next(60s);
  while (event && !std::holds_alternative<StreamEvent>(*event)) event = receiver.next(60s);
  ASSERT_TRUE(event);

  push();
  push();
  gst_app_src_end_of_stream(app);
  EXPECT_TRUE(reaches_its_end(pipeline));
}

TEST_F(Gstreamer, SourcesThatEndTogetherEachAnnounceTheirStatistics) {
  struct Announcers {
    std::mutex mutex;
    std::multiset<std::string> names;
  } announcers;
  const auto note = +[](GstObject*, GstObject* element, GParamSpec*, Announcers* seen) {
    std::this_thread::sleep_for(100ms);  // A slow handler, so that the two would overlap.
    const std::lock_guard lock(seen->mutex);
    seen->names.insert(GST_OBJECT_NAME(element));
  };
  const std::string rest = " url=" + kAnyPort + " ! fakesink async=false ";
  const Pipeline pipeline("framewiresrc name=a" + rest + "framewiresrc name=b" + rest);
  g_signal_connect(pipeline.get(), "deep-notify::stats", G_CALLBACK(note), &announcers);
  pipeline.settle();

  Launch(sound(1, "format=S16LE") + " ! framewiresink url=" + pipeline.url("a") + ' ' +
         sound(1, "format=S16LE") + " ! framewiresink url=" + pipeline.url("a"))
      .finish();
  ASSERT_TRUE(reaches_its_end(pipeline));
  const std::lock_guard lock(announcers.mutex);
  EXPECT_EQ(announcers.names, (std::multiset<std::string>{"a", "b"}));
}

}  // namespace
}  // namespace framewire::test
