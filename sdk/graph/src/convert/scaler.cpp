#include "convert/scaler.hpp"

#include <array>

#include "ffmpeg.hpp"

extern "C" {
#include <libavutil/opt.h>
#include <libavutil/pixdesc.h>
#include <libswscale/swscale.h>
}

namespace framewire::detail {

namespace {

void set_side(SwsContext* context, const std::string& side, const Scaler::Picture& picture,
              int fields) {
  av_opt_set_int(context, (side + "w").c_str(), picture.width, 0);
  av_opt_set_int(context, (side + "h").c_str(), picture.height / fields, 0);
  av_opt_set_int(context, (side + "_format").c_str(), picture.pixel_format, 0);
  av_opt_set_int(context, (side + "_range").c_str(), picture.full_range ? 1 : 0, 0);
}

/// Without a label, players take high definition for BT.709 and the rest for BT.601.
const int* coefficients(const Scaler::Picture& picture) {
  if (picture.matrix != AVCOL_SPC_UNSPECIFIED) return sws_getCoefficients(picture.matrix);
  return sws_getCoefficients(picture.height > 576 ? SWS_CS_ITU709 : SWS_CS_ITU601);
}

}  // namespace

Result<av::FramePtr> allocate_picture(AVPixelFormat pixels, int width, int height) {
  av::FramePtr frame(allocated(av_frame_alloc()));
  frame->format = pixels;
  frame->width = width;
  frame->height = height;
  FRAMEWIRE_TRY(av_check(av_frame_get_buffer(frame.get(), 64), "cannot allocate a picture"));
  return frame;
}

void Scaler::Free::operator()(SwsContext* context) const noexcept { sws_freeContext(context); }

Result<Scaler> Scaler::create(const Picture& from, const Picture& to, bool interlaced) {
  Scaler scaler;
  scaler.fields_ = interlaced && from.height % 4 == 0 && to.height % 4 == 0 ? 2 : 1;
  scaler.field_height_ = from.height / scaler.fields_;
  scaler.context_.reset(allocated(sws_alloc_context()));
  SwsContext* context = scaler.context_.get();
  av_opt_set_int(context, "sws_flags", SWS_BICUBIC, 0);
  set_side(context, "src", from, scaler.fields_);
  set_side(context, "dst", to, scaler.fields_);
  if (sws_init_context(context, nullptr, nullptr) < 0) {
    return fail(Errc::unsupported, "FFmpeg cannot convert {}x{} {} to {}x{} {}", from.width,
                from.height, av_get_pix_fmt_name(from.pixel_format), to.width, to.height,
                av_get_pix_fmt_name(to.pixel_format));
  }
  constexpr int kUnity = 1 << 16;
  const int* source = coefficients(from);
  sws_setColorspaceDetails(context, source, from.full_range ? 1 : 0,
                           to.matrix == from.matrix ? source : coefficients(to),
                           to.full_range ? 1 : 0, 0, kUnity, kUnity);
  return scaler;
}

Result<void> Scaler::scale(const std::uint8_t* const* planes, const int* strides,
                           AVFrame& target) const {
  for (int field = 0; field < fields_; ++field) {
    std::array<const std::uint8_t*, kMaxPlanes> from{};
    std::array<std::uint8_t*, kMaxPlanes> to{};
    std::array<int, kMaxPlanes> from_strides{};
    std::array<int, kMaxPlanes> to_strides{};
    for (std::size_t plane = 0; plane < kMaxPlanes; ++plane) {
      from[plane] = planes[plane] + field * strides[plane];
      to[plane] = target.data[plane] + field * target.linesize[plane];
      from_strides[plane] = strides[plane] * fields_;
      to_strides[plane] = target.linesize[plane] * fields_;
    }
    FRAMEWIRE_TRY(av_check(sws_scale(context_.get(), from.data(), from_strides.data(), 0,
                                     field_height_, to.data(), to_strides.data()),
                           "cannot convert a picture"));
  }
  return {};
}

}  // namespace framewire::detail
