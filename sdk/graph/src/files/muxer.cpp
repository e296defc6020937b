#include "files/muxer.hpp"

#include <cerrno>
#include <utility>

extern "C" {
#include <libavutil/opt.h>
}

namespace framewire::detail {

namespace {

struct MuxerSettings {
  const char* name;
  const char* options;
};

MuxerSettings settings_of(Container container) {
  switch (container) {
    case Container::matroska: return {"matroska", "cluster_time_limit=250"};
    // In fragments, as a plain QuickTime file is unreadable until its index is written at the end.
    case Container::mov: return {"mov", "frag_duration=250000:frag_size=67108864"};
    case Container::y4m: return {"yuv4mpegpipe", ""};
    case Container::wav: return {"wav", "rf64=auto"};
    default: return {"nut", ""};
  }
}

}  // namespace

// A template, as FFmpeg 7 made the bytes const.
template <typename Bytes>
int Muxer::write_bytes(void* muxer, Bytes* bytes, int size) {
  Muxer& self = *static_cast<Muxer*>(muxer);
  if (self.written_) {
    self.written_ =
        self.file_.write(std::as_bytes(std::span(bytes, static_cast<std::size_t>(size))));
  }
  return self.written_ ? size : AVERROR(EIO);
}

Result<void> Muxer::open(Container container) {
  const MuxerSettings settings = settings_of(container);
  FRAMEWIRE_TRY(check(avformat_alloc_output_context2(&format_, nullptr, settings.name, nullptr)));
  if (*settings.options != '\0') {
    FRAMEWIRE_TRY(check(av_set_options_string(format_->priv_data, settings.options, "=", ":")));
  }
  const auto seek = [](void* muxer, std::int64_t offset, int whence) -> std::int64_t {
    if ((whence & AVSEEK_SIZE) != 0) return AVERROR(ENOSYS);
    return static_cast<Muxer*>(muxer)->file_.seek(offset, whence);
  };
  constexpr int kBufferBytes = 1 << 18;
  auto* buffer = static_cast<std::uint8_t*>(allocated(av_malloc(kBufferBytes)));
  io_.reset(allocated(avio_alloc_context(buffer, kBufferBytes, 1, this, nullptr, write_bytes,
                                         file_.seekable() ? +seek : nullptr)));
  format_->pb = io_.get();
  format_->flush_packets = 1;
  // One stream may stop while another goes on, and seconds of raw video are gigabytes.
  format_->max_interleave_delta = AV_TIME_BASE / 4;
  format_->strict_std_compliance = FF_COMPLIANCE_UNOFFICIAL;  // Y4M deeper than 8 bits.
  return {};
}

Result<void> Muxer::write_header() {
  const int returned = avformat_write_header(format_, nullptr);
  has_header_ = returned >= 0;
  return check(returned);
}

Result<void> Muxer::write(AVPacket& packet) {
  return check(av_interleaved_write_frame(format_, &packet));
}

Result<void> Muxer::finish() {
  return std::exchange(has_header_, false) ? check(av_write_trailer(format_)) : Result<void>();
}

Result<void> Muxer::check(int returned) const {
  FRAMEWIRE_TRY(written_);
  if (returned >= 0) return {};
  return av_error(Errc::io, "cannot write " + file_.name(), returned);
}

}  // namespace framewire::detail
