// What only an application can see or do: caps, times, metas, queries, states and seeks.
#include <algorithm>
#include <chrono>
#include <cstring>
#include <thread>

#include "framewire/clock.hpp"
#include "framewire/framewire.hpp"
#include "gstreamer/fixture.hpp"
#include "gstreamer/pipeline.hpp"
#include "support/must.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

const std::string kIntoApp = " ! appsink name=app sync=false async=false";
const std::string kSource = "framewiresrc name=in resync=false url=" + kAnyPort;
const std::string kTiny = "format=GRAY8,width=64,height=8,framerate=50/1";

std::string sink_to(const std::string& url) {
  return " ! framewiresink name=out sync=false url=" + url;
}

Arrival next_arrival(Receiver& receiver) {
  while (auto event = receiver.next(60s)) {
    if (auto* arrival = std::get_if<Arrival>(&*event)) return std::move(*arrival);
  }
  throw std::runtime_error("no payload came");
}

template <typename Condition>
void await(Condition done) {
  const auto deadline = std::chrono::steady_clock::now() + 60s;
  while (!done()) {
    if (std::chrono::steady_clock::now() > deadline) throw std::runtime_error("waited in vain");
    std::this_thread::sleep_for(2ms);
  }
}

/// The pixels of each component, so that neither strides nor padding count.
std::string pixels_of(const Sample& sample) {
  GstVideoInfo info;
  GstVideoFrame frame;
  if (!gst_video_info_from_caps(&info, gst_sample_get_caps(sample.get())) ||
      !gst_video_frame_map(&frame, &info, buffer_of(sample), GST_MAP_READ)) {
    throw std::runtime_error("the sample is no frame");
  }
  const auto* unpacked = gst_video_format_get_info(info.finfo->unpack_format);
  const int row_bytes = info.width * unpacked->pixel_stride[0];
  std::string pixels;
  std::string row(row_bytes + 64, '\0');
  for (int line = 0; line < info.height; ++line) {
    info.finfo->unpack_func(info.finfo, GST_VIDEO_PACK_FLAG_NONE, row.data(), frame.data,
                            frame.info.stride, 0, line, info.width);
    pixels.append(row, 0, row_bytes);
  }
  gst_video_frame_unmap(&frame);
  return pixels;
}

void accept_video_meta(GstElement* sink) {
  GstPad* pad = gst_element_get_static_pad(sink, "sink");
  const auto answer = [](GstPad*, GstPadProbeInfo* probe, gpointer) {
    GstQuery* query = GST_PAD_PROBE_INFO_QUERY(probe);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION) return GST_PAD_PROBE_OK;
    gst_query_add_allocation_meta(query, GST_VIDEO_META_API_TYPE, nullptr);
    return GST_PAD_PROBE_HANDLED;
  };
  gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer, nullptr, nullptr);
  gst_object_unref(pad);
}

TEST_F(Gstreamer, EveryVideoFormatOfTheTemplateCrossesAtEvenAndOddSizes) {
  const Pipeline receiver(kSource + " stay=true" + kIntoApp);
  GstPadTemplate* pad = gst_element_get_pad_template(receiver["in"], "src");
  const GValue* formats = gst_structure_get_value(gst_caps_get_structure(pad->caps, 0), "format");
  ASSERT_GT(gst_value_list_get_size(formats), 40U);
  const Pipeline sender("appsrc name=feed format=time" + sink_to(receiver.url("in")));
  const auto carry = [&](const std::string& name, const std::string& size) {
    const Sample sent = Pipeline(pictures(1, "format=" + name + size) + kIntoApp).pull();
    gst_app_src_push_sample(GST_APP_SRC(sender["feed"]), sent.get());
    EXPECT_TRUE(same_bytes(pixels_of(receiver.pull()), pixels_of(sent))) << name << size;
  };
  for (guint index = 0; index < gst_value_list_get_size(formats); ++index) {
    const std::string name = g_value_get_string(gst_value_list_get_value(formats, index));
    carry(name, ",width=96,height=16");
    carry(name, ",width=70,height=13");
  }
}

TEST_F(Gstreamer, CapsBecomeOurFormatsAndComeBack) {
  const std::string sd = "format=UYVY,width=720,height=576,framerate=25/1,";
  const std::vector<std::pair<std::string, std::string>> cases{
      {"video/x-raw," + sd +
           "interlace-mode=interleaved,field-order=bottom-field-first,pixel-aspect-ratio=16/11,"
           "colorimetry=bt601,chroma-site=mpeg2",
       "576i50 uyvy422 bff primaries=bt601_525 transfer=bt601 matrix=bt601_525 range=narrow "
       "siting=left par=16/11"},
      {"video/x-raw,format=UYVP,width=64,height=36,framerate=60000/1001,colorimetry=bt2100-pq,"
       "chroma-site=cosited",
       "64x36p59.94 pgroup_422_10 primaries=bt2020 transfer=pq matrix=bt2020 range=narrow "
       "siting=top_left"},
      {"video/x-raw,format=RGB,width=66,height=36,framerate=30/1,colorimetry=sRGB",
       "66x36p30 rgb24 primaries=bt709 transfer=srgb matrix=rgb range=full stride=200"},
      {"audio/x-raw,format=S24BE,rate=96000,channels=6,channel-mask=(bitmask)0xc0f",
       "audio 96000Hz 6ch s24be order=5.1(side)"},
      {"audio/x-raw,format=F32LE,rate=48000,channels=64,channel-mask=(bitmask)0",
       "audio 48000Hz 64ch f32"}};
  for (const auto& [caps, format] : cases) {
    const std::string source = caps.substr(0, 5) + "testsrc num-buffers=1 ! " + caps;
    auto api = must(Receiver::open(must(Engine::create()), {.from = {kAnyPort}}));
    const Pipeline to_api(source + sink_to(api.listening_urls().front()));
    EXPECT_EQ(to_string(next_arrival(api).stream->format), to_string(must(parse_format(format))));

    const Pipeline receiver(kSource + kIntoApp);
    const Pipeline sender(source + sink_to(receiver.url("in")));
    const Sample sample = receiver.pull();
    GstCaps* received = gst_sample_get_caps(sample.get());
    EXPECT_TRUE(
        gst_caps_is_subset(received, Ref<GstCaps>(gst_caps_from_string(caps.c_str())).get()))
        << Ref<gchar>(gst_caps_to_string(received)).get();
  }
}

TEST_F(Gstreamer, PaddedFramesAreCopiedOnlyIfDownstreamTakesNoMeta) {
  std::string padded;
  std::string tight;
  for (int row = 0; row < 360; ++row) {
    tight.append(640, static_cast<char>(row));
    padded.append(640, static_cast<char>(row)).append(64, '.');
  }
  for (const bool takes_meta : {true, false}) {
    const Pipeline receiver(kSource + kIntoApp);
    if (takes_meta) accept_video_meta(receiver["app"]);
    auto sender = must(Sender::open(must(Engine::create()), {.to = {receiver.url("in")}}));
    const Format format = must(parse_format("640x360p25 gray stride=704"));
    auto stream = must(sender.add_stream({.name = "video", .format = format}));
    auto frame = must(stream.loan());
    std::memcpy(frame.bytes().data(), padded.data(), padded.size());
    must(stream.send(std::move(frame)));

    const Sample sample = receiver.pull();
    const GstVideoMeta* meta = gst_buffer_get_video_meta(buffer_of(sample));
    EXPECT_EQ(meta != nullptr ? meta->stride[0] : 0, takes_meta ? 704 : 0);
    EXPECT_TRUE(same_bytes(bytes_of(sample), takes_meta ? padded : tight));
    EXPECT_EQ(receiver.count("in", "copied-bytes"), takes_meta ? 0U : padded.size());
  }
}

TEST_F(Gstreamer, ASinkFollowsTheStridesOfAVideoMeta) {
  const Pipeline receiver(kSource + kIntoApp);
  const Pipeline sender(
      "appsrc name=feed caps=video/x-raw,format=GRAY8,width=4,height=2,framerate=0/1" +
      sink_to(receiver.url("in")));
  GstBuffer* buffer = gst_buffer_new_memdup("..abcd...efgh", 13);
  std::array<gsize, GST_VIDEO_MAX_PLANES> offsets{2};
  std::array<gint, GST_VIDEO_MAX_PLANES> strides{7};
  gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE, GST_VIDEO_FORMAT_GRAY8, 4, 2, 1,
                                 offsets.data(), strides.data());
  gst_app_src_push_buffer(GST_APP_SRC(sender["feed"]), buffer);
  EXPECT_EQ(bytes_of(receiver.pull()), "abcdefgh");
}

TEST_F(Gstreamer, AnElementThatKeepsEveryFrameDoesNotStallTheStream) {
  const std::string video = pictures(40, "format=GRAY8,width=640,height=360");
  const Pipeline receiver(kSource + " depth=8" + kIntoApp);
  const Pipeline sender(video + sink_to(receiver.url("in")));
  std::vector<Sample> kept;
  while (Sample sample = receiver.pull()) kept.push_back(sample);
  std::string bytes;
  for (const Sample& sample : kept) bytes += bytes_of(sample);
  EXPECT_TRUE(same_bytes(bytes, reference(video)));
  EXPECT_EQ(receiver.count("in", "copied-bytes"), 34U * 640 * 360);
}

TEST_F(Gstreamer, TimestampsAreTaiAndKeepVideoAndAudioInStep) {
  const auto both = [&](const std::string& url) {
    return pictures(10, kTiny) + sink_to(url) + " audiotestsrc timestamp-offset=7000000 " +
           "num-buffers=10 samplesperbuffer=960 ! audio/x-raw,rate=48000 ! framewiresink url=" +
           url;
  };
  {
    const Timestamp before = Clock().now();
    auto api = must(Receiver::open(must(Engine::create()), {.from = {kAnyPort}}));
    const Pipeline sender(both(api.listening_urls().front()));
    const Timestamp stamped = next_arrival(api).timestamp;
    EXPECT_TRUE(before - 1s < stamped && stamped < Clock().now() + 1s);
    EXPECT_EQ(api.status().peers.size(), 1U);
  }
  const Pipeline receiver(kSource + " ! video/x-raw" + kIntoApp +
                          " framewiresrc resync=false url=" + kAnyPort +
                          " ! audio/x-raw ! appsink name=sound sync=false async=false");
  await([&] { return gst_element_get_current_running_time(receiver["in"]) > 10 * GST_MSECOND; });
  const Pipeline sender(both(receiver.url("in")));
  std::optional<GstClockTime> first;
  for (GstClockTime frame = 0; frame < 10; ++frame) {
    const Sample picture = receiver.pull();
    const GstBuffer* buffer = buffer_of(picture);
    if (!first) first = buffer->pts;
    EXPECT_EQ(buffer->pts - *first, frame * 20 * GST_MSECOND);
    EXPECT_EQ(buffer->duration, 20 * GST_MSECOND);
    EXPECT_EQ(GST_BUFFER_IS_DISCONT(buffer), frame == 0);
    EXPECT_EQ(buffer_of(receiver.pull("sound"))->pts - buffer->pts, 7 * GST_MSECOND);
  }
}

TEST_F(Gstreamer, ASourceIsLiveAndReportsItsLatency) {
  const Pipeline receiver(kSource + " latency=30 depth=10" + kIntoApp);
  const Pipeline sender(pictures(1, kTiny) + sink_to(receiver.url("in")));
  ASSERT_TRUE(receiver.pull());
  const Ref<GstQuery> query(gst_query_new_latency());
  ASSERT_TRUE(gst_element_query(receiver["in"], query.get()));
  gboolean live = FALSE;
  GstClockTime least = 0;
  GstClockTime most = 0;
  gst_query_parse_latency(query.get(), &live, &least, &most);
  EXPECT_TRUE(live);
  EXPECT_EQ(least, 30 * GST_MSECOND);
  EXPECT_EQ(most, 200 * GST_MSECOND);
}

TEST_F(Gstreamer, PausingEitherEndLosesNothing) {
  const Pipeline sender(pictures(200, kTiny) + sink_to(kAnyPort + "?role=listen"));
  // With no receiver yet, the pause finds the sink waiting for room.
  const auto pause = [](const Pipeline& pipeline) {
    pipeline.set_state(GST_STATE_PAUSED);
    pipeline.settle();
    pipeline.set_state(GST_STATE_PLAYING);
  };
  for (int round = 0; round < 5; ++round) pause(sender);
  const Pipeline receiver("framewiresrc depth=4 url=" + sender.url("out") + "?role=connect" +
                          " ! " + file_sink("video"));
  const std::string expected = reference(pictures(200, kTiny));
  await([&] {
    pause(sender);
    pause(receiver);
    return file("video").size() >= expected.size();
  });
  EXPECT_TRUE(same_bytes(file("video"), expected));
}

TEST_F(Gstreamer, ASeekFlushesASinkThatIsWaitingAndAnotherRestartsOneThatHasEnded) {
  const std::string url = shared_memory_url();
  const Pipeline sender("videotestsrc ! video/x-raw," + kTiny + sink_to(url));
  const auto replay_five_frames = [&] {
    sender.settle();
    ASSERT_TRUE(gst_element_seek(sender.get(), 1, GST_FORMAT_TIME, GST_SEEK_FLAG_FLUSH,
                                 GST_SEEK_TYPE_SET, 0, GST_SEEK_TYPE_SET, 90 * GST_MSECOND));
  };
  // It has waited for two seconds when it warns.
  gst_message_unref(gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(sender.get()), 60 * GST_SECOND,
                                               GST_MESSAGE_WARNING));
  const auto count_frames = [&] {
    const Pipeline receiver("framewiresrc url=" + url + kIntoApp);
    int frames = 0;
    while (receiver.pull()) ++frames;
    return frames;
  };
  replay_five_frames();
  EXPECT_EQ(count_frames(), 8 + 5);  // What it had queued is not taken back.
  replay_five_frames();
  EXPECT_EQ(count_frames(), 5);
}

TEST_F(Gstreamer, AStoppedSourceFreesItsPortAndCanStartAgain) {
  const Pipeline receiver("framewiresrc name=in url=" + shared_memory_url() + kIntoApp);
  const Pipeline sender("videotestsrc is-live=true ! video/x-raw," + kTiny +
                        sink_to(receiver.url("in")));
  for (const GstState state : {GST_STATE_READY, GST_STATE_NULL, GST_STATE_READY}) {
    const Sample outliving = receiver.pull();
    const std::string bytes = bytes_of(outliving);
    receiver.set_state(state);
    gst_element_set_state(receiver["app"], GST_STATE_NULL);  // READY would keep its samples.
    EXPECT_GE(receiver.count("in", "delivered"), 1U);
    EXPECT_EQ(bytes_of(outliving), bytes);
    sender.set_state(state);
    sender.set_state(GST_STATE_PLAYING);
    receiver.set_state(GST_STATE_PLAYING);
  }
}

}  // namespace
}  // namespace framewire::test
