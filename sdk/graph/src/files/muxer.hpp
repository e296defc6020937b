#pragma once

#include "ffmpeg.hpp"
#include "files/writer.hpp"

namespace framewire::detail {

/// A container, written so that whatever part of it reaches the disk will play.
class Muxer {
 public:
  explicit Muxer(OutputFile& file) : file_(file) {}
  Muxer(const Muxer&) = delete;
  Muxer& operator=(const Muxer&) = delete;
  ~Muxer() { avformat_free_context(format_); }

  Result<void> open(Container container);
  AVStream& add_stream() { return *allocated(avformat_new_stream(format_, nullptr)); }
  /// This may change the streams' time bases.
  Result<void> write_header();
  Result<void> write(AVPacket& packet);
  Result<void> finish();

 private:
  template <typename Bytes>
  static int write_bytes(void* muxer, Bytes* bytes, int size);
  Result<void> check(int returned) const;

  OutputFile& file_;
  IoPtr io_;
  AVFormatContext* format_ = nullptr;
  bool has_header_ = false;
  Result<void> written_;  // FFmpeg would pass on only a number.
};

}  // namespace framewire::detail
