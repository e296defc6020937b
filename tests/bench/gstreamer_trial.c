// A trial (see trial.h) of GStreamer's tcp plugin, with rawvideoparse to make frames of its bytes.
// MODE names the receiving element: `tcpserversrc`, which reads 4 KiB at a time whatever its
// blocksize, or `socketsrc`, which reads whole blocks from a socket that it is given.
#include <gio/gio.h>
#include <gst/gst.h>
#include <string.h>
#include <sys/socket.h>

#include "trial.h"
#include "trial_picture.h"

/// Faster than 64 KiB, and than 1 MiB or a frame, which reads seldom fill.
static const size_t kReadBytes = 256 << 10;

static GstElement* launch(char* description) {
  gst_init(NULL, NULL);
  GError* error = NULL;
  GstElement* element = gst_parse_launch(description, &error);
  if (error) trial_fail(description, error->message);
  g_free(description);
  return element;
}

static void play(GstElement* element) {
  if (gst_element_set_state(element, GST_STATE_PLAYING) == GST_STATE_CHANGE_FAILURE) {
    trial_fail(GST_ELEMENT_NAME(element), "it does not start");
  }
}

/// Frames go straight into the sink's pad: appsrc would add a queue and a thread.
static void send_frames(const struct Trial* trial) {
  GstElement* sink = launch(g_strdup_printf(
      "tcpclientsink host=127.0.0.1 port=%d sync=false async=false enable-last-sample=false",
      trial_port()));
  play(sink);
  GstPad* pad = gst_element_get_static_pad(sink, "sink");
  GstSegment segment;
  gst_segment_init(&segment, GST_FORMAT_BYTES);
  gst_pad_send_event(pad, gst_event_new_stream_start("trial"));
  gst_pad_send_event(pad, gst_event_new_segment(&segment));
  for (;;) {
    GstBuffer* frame =
        gst_buffer_new_wrapped_full(GST_MEMORY_FLAG_READONLY, trial_next_frame(),
                                    trial->frame_bytes, 0, trial->frame_bytes, NULL, NULL);
    trial_await_turn();
    trial_frame_leaves();
    const GstFlowReturn flow = gst_pad_chain(pad, frame);
    if (flow != GST_FLOW_OK) trial_fail("sending", gst_flow_get_name(flow));
  }
}

static GstPadProbeReturn on_frame(G_GNUC_UNUSED GstPad* pad, GstPadProbeInfo* info,
                                  G_GNUC_UNUSED gpointer nothing) {
  GstBuffer* frame = GST_PAD_PROBE_INFO_BUFFER(info);
  GstMapInfo bytes;
  if (!gst_buffer_map(frame, &bytes, GST_MAP_READ)) trial_fail("a frame", "it cannot be mapped");
  trial_frame_arrived(bytes.data, bytes.size);
  gst_buffer_unmap(frame, &bytes);
  return GST_PAD_PROBE_OK;
}

static void play_from_socket(GstElement* pipeline, GstElement* source) {
  uint16_t port = 0;
  const int listener = trial_listen(&port);
  trial_announce(port);
  const int fd = (int)trial_must(accept(listener, NULL, NULL), "accept");
  g_object_set(source, "socket", g_socket_new_from_fd(fd, NULL), NULL);
  play(pipeline);
}

static void play_as_server(GstElement* pipeline, GstElement* source) {
  g_object_set(source, "host", "127.0.0.1", "port", 0, NULL);
  play(pipeline);
  int port = 0;
  g_object_get(source, "current-port", &port, NULL);
  trial_announce((uint16_t)port);
}

static void receive_frames(const struct Trial* trial) {
  const int width = trial_picture_width(trial->frame_bytes);
  GstElement* pipeline = launch(g_strdup_printf(
      "%s name=source blocksize=%zu ! rawvideoparse format=gray8 width=%d height=%zu "
      "plane-strides=<%d> plane-offsets=<0> ! fakesink name=sink sync=false "
      "enable-last-sample=false",
      trial->mode, MIN(trial->frame_bytes, kReadBytes), width, trial->frame_bytes / width, width));
  GstElement* sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
  gst_pad_add_probe(gst_element_get_static_pad(sink, "sink"), GST_PAD_PROBE_TYPE_BUFFER, on_frame,
                    NULL, NULL);
  GstElement* source = gst_bin_get_by_name(GST_BIN(pipeline), "source");
  (strcmp(trial->mode, "socketsrc") == 0 ? play_from_socket : play_as_server)(pipeline, source);

  GError* error = NULL;
  gst_message_parse_error(
      gst_bus_timed_pop_filtered(GST_ELEMENT_BUS(pipeline), GST_CLOCK_TIME_NONE, GST_MESSAGE_ERROR),
      &error, NULL);
  trial_fail("receiving", error->message);
}

int main(int argc, char** argv) { return trial_main(argc, argv, send_frames, receive_frames); }
