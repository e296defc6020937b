#pragma once

#include "ffmpeg.hpp"
#include "files/writer.hpp"

namespace framewire::detail {

/// How a stream is stored: its codec, and the format that the codec is given.
struct Encoding {
  AVCodecID codec = AV_CODEC_ID_NONE;
  Format format{};
};

/// The encoding in this container that keeps the most of a video or audio format.
Result<Encoding> encoding_in(Container container, const Format& format);

/// The same for one of FFmpeg's video encoders.
Result<Encoding> encoding_with(AVCodecID codec, const VideoFormat& format);

/// Describes an encoding for a muxer or an encoder.
void set_parameters(AVCodecParameters& parameters, const Encoding& encoding);

}  // namespace framewire::detail
