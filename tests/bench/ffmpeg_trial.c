// A trial (see trial.h) of libavformat's rawvideo muxer and demuxer over its tcp protocol, without
// the threads, queues and codecs of the ffmpeg command. MODE is `direct`, for a muxer that passes
// by its I/O buffer, or `buffered`, its default. The demuxer does so by itself for large reads.
#include <libavformat/avformat.h>
#include <string.h>
#include <unistd.h>

#include "trial.h"
#include "trial_picture.h"

static void check(int status, const char* what) {
  if (status < 0) trial_fail(what, av_err2str(status));
}

static int open_tcp(AVIOContext** io, uint16_t port, int flags) {
  char url[80];
  snprintf(url, sizeof url, "tcp://127.0.0.1:%d?tcp_nodelay=1&listen=%d", port,
           flags == AVIO_FLAG_READ);
  return avio_open(io, url, flags);
}

static AVFormatContext* open_muxer(const struct Trial* trial) {
  AVFormatContext* muxer = NULL;
  check(avformat_alloc_output_context2(&muxer, NULL, "rawvideo", NULL), "the muxer");
  AVCodecParameters* picture = avformat_new_stream(muxer, NULL)->codecpar;
  picture->codec_type = AVMEDIA_TYPE_VIDEO;
  picture->codec_id = AV_CODEC_ID_RAWVIDEO;
  picture->format = AV_PIX_FMT_GRAY8;
  picture->width = trial_picture_width(trial->frame_bytes);
  picture->height = (int)(trial->frame_bytes / picture->width);
  muxer->flush_packets = 1;
  const int flags = AVIO_FLAG_WRITE | (strcmp(trial->mode, "direct") == 0 ? AVIO_FLAG_DIRECT : 0);

  // The receiver listens and accepts in one call, so it cannot say when it is ready.
  int status = 0;
  for (int tries = 0; tries < 1000; ++tries, usleep(5000)) {
    status = open_tcp(&muxer->pb, trial_port(), flags);
    if (status != AVERROR(ECONNREFUSED)) break;
  }
  check(status, "connecting");
  check(avformat_write_header(muxer, NULL), "writing the header");
  return muxer;
}

static void send_frames(const struct Trial* trial) {
  AVFormatContext* muxer = open_muxer(trial);
  AVPacket* packet = av_packet_alloc();
  for (int64_t frame = 0;; ++frame) {
    packet->data = trial_next_frame();
    packet->size = (int)trial->frame_bytes;
    packet->pts = packet->dts = frame;
    trial_await_turn();
    trial_frame_leaves();
    check(av_write_frame(muxer, packet), "writing a frame");
  }
}

static AVFormatContext* open_demuxer(const struct Trial* trial) {
  uint16_t port = 0;
  close(trial_listen(&port));
  trial_announce(port);
  AVFormatContext* demuxer = avformat_alloc_context();
  check(open_tcp(&demuxer->pb, port, AVIO_FLAG_READ), "listening");

  const int width = trial_picture_width(trial->frame_bytes);
  char size[32];
  snprintf(size, sizeof size, "%dx%zu", width, trial->frame_bytes / width);
  AVDictionary* options = NULL;
  av_dict_set(&options, "video_size", size, 0);
  av_dict_set(&options, "pixel_format", "gray", 0);
  check(avformat_open_input(&demuxer, NULL, av_find_input_format("rawvideo"), &options),
        "the demuxer");
  av_dict_free(&options);
  return demuxer;
}

static void receive_frames(const struct Trial* trial) {
  AVFormatContext* demuxer = open_demuxer(trial);
  for (AVPacket* packet = av_packet_alloc();; av_packet_unref(packet)) {
    check(av_read_frame(demuxer, packet), "reading a frame");
    trial_frame_arrived(packet->data, packet->size);
  }
}

int main(int argc, char** argv) {
  av_log_set_level(AV_LOG_FATAL);
  return trial_main(argc, argv, send_frames, receive_frames);
}
