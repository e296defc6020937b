#pragma once

#include <gst/video/video.h>

#include <memory>

#include "common/handles.hpp"
#include "framewire/format.hpp"
#include "framewire/receiver_events.hpp"

namespace framewire::gst {

/// Turns the payloads of one video or audio format into buffers.
class BufferMaker {
 public:
  static Result<BufferMaker> create(StreamRef stream);

  [[nodiscard]] const Format& format() const { return stream_->format; }
  [[nodiscard]] Ref<GstCaps> caps() const;
  /// 0 if the rate is unknown.
  [[nodiscard]] Duration duration_of(const Payload& payload) const;

  /// Whether downstream can read payloads where they lie.
  [[nodiscard]] bool can_wrap(bool takes_video_meta) const;

  /// A read-only buffer that keeps the payload, and `token` for as long.
  [[nodiscard]] Ref<GstBuffer> wrap(Payload payload, std::shared_ptr<const void> token) const;

  /// A buffer of its own, in GStreamer's default layout.
  [[nodiscard]] Result<Ref<GstBuffer>> copy(const Payload& payload) const;

 private:
  BufferMaker(StreamRef stream, const GstVideoInfo& info)
      : stream_(std::move(stream)), info_(info) {}

  [[nodiscard]] bool has_default_layout(const VideoFormat& format) const;
  Result<void> copy_frame(Segment frame, const VideoFormat& format,
                          std::span<std::byte> target) const;
  void flag_scan(GstBuffer* buffer) const;

  StreamRef stream_;
  GstVideoInfo info_;  // For video.
};

}  // namespace framewire::gst
