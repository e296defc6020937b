#pragma once

#include <cstdint>
#include <memory>
#include <optional>

#include "framewire/export.hpp"
#include "framewire/format.hpp"
#include "framewire/payload.hpp"
#include "framewire/result.hpp"
#include "framewire/stream.hpp"

extern "C" {
#include <libavutil/frame.h>
#include <libavutil/pixfmt.h>
#include <libavutil/samplefmt.h>
}

/// FFmpeg's frames as payloads and payloads as FFmpeg's frames, without a copy either way.
/// Safe to call from any thread.
namespace framewire::av {

struct FrameFree {
  void operator()(AVFrame* frame) const noexcept { av_frame_free(&frame); }
};
using FramePtr = std::unique_ptr<AVFrame, FrameFree>;

/// A `yuvj` format gives the `yuv` format of the same layout.
FRAMEWIRE_API std::optional<PixelFormat> to_pixel_format(AVPixelFormat format) noexcept;
/// AV_PIX_FMT_NONE for pixel groups and v210.
FRAMEWIRE_API AVPixelFormat to_av(PixelFormat format) noexcept;
/// AV_SAMPLE_FMT_NONE for 24-bit and big-endian samples.
FRAMEWIRE_API AVSampleFormat to_av(SampleFormat format, bool planar) noexcept;

/// Replaces `layout` with the format's channel order, or with its count of unnamed channels.
FRAMEWIRE_API void set_channel_layout(AVChannelLayout& layout, const AudioFormat& format) noexcept;

/// The format of a video or audio frame, without padding. A frame does not know its `rate`.
/// Audio's `max_samples` is the default, or as many as this frame has if that is more.
FRAMEWIRE_API Result<Format> format_of(const AVFrame& frame, Rational rate = {});

/// The frame's bytes where they lie, as format_of() lays them out; a padded plane is one segment
/// a line. The payload holds a reference, so only a frame that is not reference-counted is copied.
FRAMEWIRE_API Result<Payload> to_payload(const AVFrame& frame);

/// Sends to_payload(frame). Refuses a frame whose size or layout is not the stream's.
FRAMEWIRE_API Result<std::uint64_t> send(Stream& stream, const AVFrame& frame,
                                         const SendOptions& options = {});

/// A read-only frame over the payload's bytes, which it keeps alive. It has no `pts`. Only a
/// payload that lies in several segments is copied.
FRAMEWIRE_API Result<FramePtr> to_frame(const Payload& payload, const Format& format);

}  // namespace framewire::av
