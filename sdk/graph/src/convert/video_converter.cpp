#include <algorithm>
#include <cstring>
#include <optional>
#include <vector>

#include "convert/converter.hpp"
#include "convert/scaler.hpp"
#include "ffmpeg.hpp"
#include "framewire/packing.hpp"

namespace framewire::detail {

namespace {

bool is_interlaced(const VideoFormat& format) {
  return format.scan == Scan::top_field_first || format.scan == Scan::bottom_field_first;
}

bool swaps_fields(const VideoFormat& from, const VideoFormat& to) {
  return is_interlaced(from) && is_interlaced(to) && from.scan != to.scan;
}

PixelFormat unpacked(const VideoFormat& format) {
  return planar_form(format.pixel_format).value_or(format.pixel_format);
}

Scaler::Picture picture_of(const VideoFormat& format) {
  return {av::to_av(unpacked(format)), static_cast<int>(format.width),
          static_cast<int>(format.height), static_cast<AVColorSpace>(format.color.matrix),
          format.color.range == Range::full || format.color.range == Range::full_protect};
}

template <typename Byte>
BasicPlanes<Byte> frame_planes(const AVFrame& frame, PixelFormat pixels) {
  BasicPlanes<Byte> planes{.pixel_format = pixels};
  for (std::size_t plane = 0; plane < kMaxPlanes; ++plane) {
    planes.data[plane] = reinterpret_cast<Byte*>(frame.data[plane]);
    planes.stride_bytes[plane] = frame.linesize[plane];
  }
  return planes;
}

/// The planes of a payload that is one segment a plane or a line, as a decoder's frame is.
std::optional<ConstPlanes> planes_in_place(std::span<const Segment> rest,
                                           const VideoFormat& format) {
  if (rest.size() == 1) return planes_of(format, rest[0].data());
  ConstPlanes planes{.pixel_format = format.pixel_format};
  const FrameLayout layout = format.layout();
  for (std::size_t index = 0; index < layout.plane_count; ++index) {
    const PlaneLayout& plane = layout.planes[index];
    const bool whole = rest[0].size() == plane.stride_bytes * plane.rows;
    if (!whole && (plane.rows < 2 || rest.size() < plane.rows)) return std::nullopt;
    const std::ptrdiff_t stride =
        whole ? static_cast<std::ptrdiff_t>(plane.stride_bytes) : rest[1].data() - rest[0].data();
    for (std::uint32_t row = 0; !whole && row < plane.rows; ++row) {
      const bool regular = rest[row].data() - rest[0].data() == stride * row;
      if (!regular || rest[row].size() != plane.stride_bytes) return std::nullopt;
    }
    planes.data[index] = rest[0].data();
    planes.stride_bytes[index] = stride;
    rest = rest.subspan(whole ? 1 : plane.rows);
  }
  return planes;
}

/// Unpacks, scales, swaps fields and packs, leaving out each step that is not needed.
class VideoConverter final : public Converter {
 public:
  VideoConverter(const VideoFormat& from, const VideoFormat& to) : from_(from), to_(to) {}

  Result<void> prepare_scaler() {
    const Scaler::Picture from = picture_of(from_);
    const Scaler::Picture to = picture_of(to_);
    auto scaler = Scaler::create(from, to, is_interlaced(from_));
    FRAMEWIRE_TRY(scaler);
    auto scaled = allocate_picture(to.pixel_format, to.width, to.height);
    FRAMEWIRE_TRY(scaled);
    scaler_ = std::move(*scaler);
    scaled_ = std::move(*scaled);
    return {};
  }

  Result<Timestamp> convert(const Payload& source, Timestamp timestamp, Buffer& target) override {
    FRAMEWIRE_TRY(check_payload_size(from_, source.size_bytes()));
    if (!target.resize(to_.frame_bytes())) return fail(Errc::io, "a picture outgrew its buffer");
    if (!scaler_ && !swaps_fields(from_, to_) &&
        planar_form(from_.pixel_format) == to_.pixel_format) {
      FRAMEWIRE_TRY(unpack_pixels(source.segments(), from_, planes_of(to_, target.bytes().data())));
      return timestamp;
    }
    auto planes = read(source);
    if (planes && scaler_) planes = scale(*planes);
    FRAMEWIRE_TRY(planes);
    if (swaps_fields(from_, to_)) planes = swap_fields(*planes);
    FRAMEWIRE_TRY(write(*planes, target.bytes()));
    return timestamp;
  }

 private:
  Result<ConstPlanes> read(const Payload& source) {
    const bool packed = unpacked(from_) != from_.pixel_format;
    if (const auto planes = packed ? std::nullopt : planes_in_place(source.segments(), from_)) {
      return *planes;
    }
    VideoFormat planar = from_;
    if (packed) {
      planar.pixel_format = unpacked(from_);
      planar.stride_bytes = {};
    }
    scratch_.resize(planar.frame_bytes() + AV_INPUT_BUFFER_PADDING_SIZE);
    if (packed) {
      FRAMEWIRE_TRY(unpack_pixels(source.segments(), from_, planes_of(planar, scratch_.data())));
    } else {
      source.copy_to(scratch_);
    }
    return planes_of<const std::byte>(planar, scratch_.data());
  }

  Result<ConstPlanes> scale(const ConstPlanes& planes) {
    std::array<const std::uint8_t*, kMaxPlanes> data{};
    std::array<int, kMaxPlanes> strides{};
    for (std::size_t plane = 0; plane < kMaxPlanes; ++plane) {
      data[plane] = reinterpret_cast<const std::uint8_t*>(planes.data[plane]);
      strides[plane] = static_cast<int>(planes.stride_bytes[plane]);
    }
    FRAMEWIRE_TRY(scaler_->scale(data.data(), strides.data(), *scaled_));
    return frame_planes<const std::byte>(*scaled_, unpacked(to_));
  }

  /// Moves the picture by a line, so that each field keeps its time and changes its name. The line
  /// that is left empty repeats the nearest one of its field.
  ConstPlanes swap_fields(const ConstPlanes& planes) {
    VideoFormat planar = to_;
    planar.pixel_format = planes.pixel_format;
    planar.stride_bytes = {};
    swapped_.resize(planar.frame_bytes());
    const std::int64_t step = to_.scan == Scan::top_field_first ? 1 : -1;
    const FrameLayout layout = planar.layout();
    for (std::size_t index = 0; index < layout.plane_count; ++index) {
      const PlaneLayout& plane = layout.planes[index];
      const std::int64_t last = std::int64_t{plane.rows} - 1;
      for (std::uint32_t row = 0; row < plane.rows; ++row) {
        const bool is_empty = row + step < 0 || row + step > last;
        const auto source = std::clamp<std::int64_t>(is_empty ? row - step : row + step, 0, last);
        std::memcpy(&swapped_[plane.offset_bytes + row * plane.stride_bytes],
                    planes.data[index] + planes.stride_bytes[index] * source, plane.row_bytes);
      }
    }
    return planes_of<const std::byte>(planar, swapped_.data());
  }

  Result<void> write(const ConstPlanes& planes, std::span<std::byte> target) const {
    if (planes.pixel_format != to_.pixel_format) return pack_pixels(planes, to_, target);
    const FrameLayout layout = to_.layout();
    for (std::size_t index = 0; index < layout.plane_count; ++index) {
      const PlaneLayout& plane = layout.planes[index];
      for (std::uint32_t row = 0; row < plane.rows; ++row) {
        std::memcpy(&target[plane.offset_bytes + row * plane.stride_bytes],
                    planes.data[index] + planes.stride_bytes[index] * row, plane.row_bytes);
      }
    }
    return {};
  }

  VideoFormat from_;
  VideoFormat to_;
  std::vector<std::byte> scratch_;
  std::vector<std::byte> swapped_;
  std::optional<Scaler> scaler_;
  av::FramePtr scaled_;
};

}  // namespace

Result<std::unique_ptr<Converter>> make_converter(const VideoFormat& from, const VideoFormat& to) {
  Scaler::Picture source = picture_of(from);
  const Scaler::Picture target = picture_of(to);
  // A missing label is no reason to touch the pixels.
  if (source.matrix == AVCOL_SPC_UNSPECIFIED || target.matrix == AVCOL_SPC_UNSPECIFIED) {
    source.matrix = target.matrix;
  }
  if (from.color.range == Range::unspecified) source.full_range = target.full_range;
  const bool same_lines = from.scan == to.scan || av::to_av(from.pixel_format) != AV_PIX_FMT_NONE;
  if (source == target && from.pixel_format == to.pixel_format &&
      from.stride_bytes == to.stride_bytes && same_lines && !swaps_fields(from, to)) {
    return std::unique_ptr<Converter>();
  }
  auto converter = std::make_unique<VideoConverter>(from, to);
  if (source != target) FRAMEWIRE_TRY(converter->prepare_scaler());
  return std::unique_ptr<Converter>(std::move(converter));
}

}  // namespace framewire::detail
