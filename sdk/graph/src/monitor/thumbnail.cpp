#include "monitor/thumbnail.hpp"

#include <algorithm>
#include <cmath>

#include "convert/scaler.hpp"
#include "ffmpeg.hpp"
#include "framewire/packing.hpp"

namespace framewire::detail::monitor {

namespace {

constexpr std::uint32_t kThumbnailLines = 216;
constexpr double kMostThumbnailWidth = 512;
constexpr int kJpegQuantiser = 4;

bool is_interlaced(const VideoFormat& format) { return format.scan != Scan::progressive; }

/// Only the first field is shown, as two would comb.
std::uint64_t source_row(const VideoFormat& format, std::uint64_t spread) {
  if (!is_interlaced(format)) return spread;
  const bool field_after_field = to_string(format.pixel_format).starts_with("pgroup");
  return field_after_field ? spread / 2 : spread & ~std::uint64_t{1};
}

int even_side(double side) { return std::max(2, static_cast<int>(std::lround(side / 2)) * 2); }

Scaler::Picture thumbnail_of(const VideoFormat& format, std::uint32_t lines) {
  const Rational aspect = format.pixel_aspect.numerator > 0 ? format.pixel_aspect : Rational{1, 1};
  const double shape = static_cast<double>(aspect.numerator) * format.width /
                       (static_cast<double>(aspect.denominator) * format.height);
  const double width = std::min(shape * lines, kMostThumbnailWidth);
  return {AV_PIX_FMT_YUV420P, even_side(width), even_side(width / shape), AVCOL_SPC_BT470BG, true};
}

AVColorSpace matrix_of(const VideoFormat& format) {
  if (format.color.matrix != Matrix::unspecified) {
    return static_cast<AVColorSpace>(format.color.matrix);
  }
  return format.height > 576 ? AVCOL_SPC_BT709 : AVCOL_SPC_BT470BG;
}

Result<CodecPtr> open_jpeg_encoder(const Scaler::Picture& picture) {
  const AVCodec* jpeg = avcodec_find_encoder(AV_CODEC_ID_MJPEG);
  if (jpeg == nullptr) return fail(Errc::unsupported, "this FFmpeg has no JPEG encoder");
  CodecPtr encoder(allocated(avcodec_alloc_context3(jpeg)));
  encoder->pix_fmt = picture.pixel_format;
  encoder->color_range = AVCOL_RANGE_JPEG;
  encoder->width = picture.width;
  encoder->height = picture.height;
  encoder->time_base = {1, 1};
  encoder->flags |= AV_CODEC_FLAG_QSCALE;
  FRAMEWIRE_TRY(av_check(avcodec_open2(encoder.get(), jpeg, nullptr), "cannot encode JPEG"));
  return encoder;
}

}  // namespace

struct Thumbnailer::Codec {
  av::FramePtr full;  // Aligned and padded, as libswscale reads past the end of a row.
  av::FramePtr small;
  Scaler scaler;
  CodecPtr encoder;
};

Thumbnailer::Thumbnailer(const VideoFormat& format) : format_(format), lines_(format) {
  lines_.height = std::min(format.height, kThumbnailLines);
  lines_.scan = Scan::progressive;
  lines_.stride_bytes = {};
}

Thumbnailer::~Thumbnailer() = default;

void Thumbnailer::copy_lines(const Payload& frame, std::span<std::byte> lines) const noexcept {
  const FrameLayout whole = format_.layout();
  const FrameLayout few = lines_.layout();
  for (std::size_t plane = 0; plane < few.plane_count; ++plane) {
    const PlaneLayout& from = whole.planes[plane];
    const PlaneLayout& to = few.planes[plane];
    for (std::uint64_t row = 0; row < to.rows; ++row) {
      frame.copy_to(
          lines.subspan(to.offset_bytes + row * to.stride_bytes, to.row_bytes),
          from.offset_bytes + source_row(format_, row * from.rows / to.rows) * from.stride_bytes);
    }
  }
}

Result<void> Thumbnailer::open_codec() {
  const Range range = format_.color.range;
  const Scaler::Picture from{
      av::to_av(planar_form(lines_.pixel_format).value_or(lines_.pixel_format)),
      static_cast<int>(lines_.width), static_cast<int>(lines_.height), matrix_of(format_),
      range == Range::full || range == Range::full_protect};
  const Scaler::Picture to = thumbnail_of(format_, lines_.height);
  auto full = allocate_picture(from.pixel_format, from.width, from.height);
  FRAMEWIRE_TRY(full);
  auto small = allocate_picture(to.pixel_format, to.width, to.height);
  FRAMEWIRE_TRY(small);
  auto scaler = Scaler::create(from, to, false);
  FRAMEWIRE_TRY(scaler);
  auto encoder = open_jpeg_encoder(to);
  FRAMEWIRE_TRY(encoder);
  (*small)->quality = kJpegQuantiser * FF_QP2LAMBDA;
  (*small)->pts = 0;
  codec_ = std::make_unique<Codec>(
      Codec{std::move(*full), std::move(*small), std::move(*scaler), std::move(*encoder)});
  return {};
}

Result<std::string> Thumbnailer::encode(std::span<const std::byte> lines) {
  if (!codec_) FRAMEWIRE_TRY(open_codec());
  AVFrame& full = *codec_->full;
  if (const auto planar = planar_form(lines_.pixel_format)) {
    Planes planes{.pixel_format = *planar};
    for (std::size_t plane = 0; plane < kMaxPlanes; ++plane) {
      planes.data[plane] = reinterpret_cast<std::byte*>(full.data[plane]);
      planes.stride_bytes[plane] = full.linesize[plane];
    }
    FRAMEWIRE_TRY(unpack_pixels(lines, lines_, planes));
  } else {
    const auto view = av::to_frame(Payload::wrap(std::span(&lines, 1), {}), lines_);
    FRAMEWIRE_TRY(view);
    FRAMEWIRE_TRY(av_check(av_frame_copy(&full, view->get()), "cannot copy a picture"));
  }
  AVFrame& small = *codec_->small;
  FRAMEWIRE_TRY(av_check(av_frame_make_writable(&small), "cannot allocate a picture"));
  FRAMEWIRE_TRY(codec_->scaler.scale(full.data, full.linesize, small));
  ++small.pts;
  const PacketPtr packet(allocated(av_packet_alloc()));
  AVCodecContext* encoder = codec_->encoder.get();
  FRAMEWIRE_TRY(av_check(avcodec_send_frame(encoder, &small), "cannot encode JPEG"));
  FRAMEWIRE_TRY(av_check(avcodec_receive_packet(encoder, packet.get()), "cannot encode JPEG"));
  return std::string(packet->data, packet->data + packet->size);
}

}  // namespace framewire::detail::monitor
