#pragma once

#include <memory>

#include "framewire/av.hpp"

struct SwsContext;

namespace framewire::detail {

/// A frame with room for a picture, padded as FFmpeg's vector code needs it.
Result<av::FramePtr> allocate_picture(AVPixelFormat pixels, int width, int height);

/// libswscale between two kinds of picture, minding their matrices, ranges and fields.
class Scaler {
 public:
  struct Picture {
    AVPixelFormat pixel_format = AV_PIX_FMT_NONE;
    int width = 0;
    int height = 0;
    AVColorSpace matrix = AVCOL_SPC_UNSPECIFIED;
    bool full_range = false;

    friend bool operator==(const Picture&, const Picture&) = default;
  };

  static Result<Scaler> create(const Picture& from, const Picture& to, bool interlaced);

  /// `target` must come from allocate_picture(), as libswscale writes past the end of a row.
  Result<void> scale(const std::uint8_t* const* planes, const int* strides, AVFrame& target) const;

 private:
  struct Free {
    void operator()(SwsContext* context) const noexcept;
  };

  std::unique_ptr<SwsContext, Free> context_;
  int fields_ = 1;
  int field_height_ = 0;
};

}  // namespace framewire::detail
