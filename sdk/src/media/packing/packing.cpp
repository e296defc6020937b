#include "framewire/packing.hpp"

#include <algorithm>
#include <cstring>

#include "base/errors.hpp"
#include "framewire/format.hpp"
#include "media/packing/packed_formats.hpp"

namespace framewire::detail::packing {
namespace {

/// A row is unpacked in pieces of this many pixels, a whole number of groups in every format, so
/// that one which straddles segments can be gathered on the stack.
constexpr std::size_t kPiecePixels = 1920;
constexpr std::size_t kMostPieceBytes = RowCodec{Weave::triple, 12}.packed_bytes(kPiecePixels);

/// Reads a scatter-gather list at offsets that never go back.
class SegmentReader {
 public:
  explicit SegmentReader(std::span<const Segment> segments) : rest_(segments) {}

  /// The bytes in one piece, good until the next call. The list must hold them.
  const std::byte* read(std::uint64_t offset, std::size_t bytes) {
    const Segment first = from(offset);
    if (first.size() >= bytes) return first.data();
    for (std::size_t done = 0; done < bytes;) {
      const Segment part = from(offset + done);
      const std::size_t count = std::min(part.size(), bytes - done);
      std::memcpy(gathered_.data() + done, part.data(), count);
      done += count;
    }
    return gathered_.data();
  }

 private:
  Segment from(std::uint64_t offset) {
    for (; offset - passed_ >= rest_.front().size(); rest_ = rest_.subspan(1)) {
      passed_ += rest_.front().size();
    }
    return rest_.front().subspan(offset - passed_);
  }

  std::span<const Segment> rest_;
  std::uint64_t passed_ = 0;
  std::array<std::byte, kMostPieceBytes> gathered_;
};

/// The row of the picture that a line of the packed frame holds.
std::uint32_t picture_row(const VideoFormat& format, const PackedFormat& packed,
                          std::uint32_t line) {
  if (format.scan == Scan::progressive || !packed.is_pixel_group()) return line;
  const std::uint32_t first_parity = format.scan == Scan::bottom_field_first ? 1 : 0;
  const std::uint32_t first_field_lines = (format.height + 1 - first_parity) / 2;
  if (line < first_field_lines) return 2 * line + first_parity;
  return 2 * (line - first_field_lines) + 1 - first_parity;
}

template <typename Byte>
Result<void> check_planes(const BasicPlanes<Byte>& planes, const VideoFormat& format,
                          PixelFormat planar) {
  if (planes.pixel_format != planar) {
    return fail(Errc::invalid_argument, "{} goes with planes of {}, not {}",
                to_string(format.pixel_format), to_string(planar), to_string(planes.pixel_format));
  }
  const FrameLayout layout =
      VideoFormat{.width = format.width, .height = format.height, .pixel_format = planar}.layout();
  for (std::size_t index = 0; index < layout.plane_count; ++index) {
    if (planes.data[index] == nullptr) {
      return fail(Errc::invalid_argument, "plane {} of {} is null", index, to_string(planar));
    }
    const auto row_bytes = static_cast<std::ptrdiff_t>(layout.planes[index].row_bytes);
    const std::ptrdiff_t stride = planes.stride_bytes[index];
    if (stride < row_bytes && stride > -row_bytes) {
      return fail(Errc::invalid_argument, "the stride of plane {} is {} bytes, but a row takes {}",
                  index, stride, row_bytes);
    }
  }
  return {};
}

template <typename Byte>
Result<void> check_call(const BasicPlanes<Byte>& planes, const VideoFormat& format,
                        std::uint64_t frame_bytes, Lines lines) {
  FRAMEWIRE_TRY(validate(format));
  const PackedFormat* packed = find_packed(format.pixel_format);
  if (packed == nullptr) {
    return fail(Errc::unsupported, "{} is not a packed format: use pixel groups, v210 or uyvy422",
                to_string(format.pixel_format));
  }
  if (frame_bytes < format.frame_bytes()) {
    return fail(Errc::invalid_argument, "a frame of {} takes {} bytes, but there are only {}",
                to_string(format), format.frame_bytes(), frame_bytes);
  }
  if (lines.first > std::min(lines.end, format.height)) {
    return fail(Errc::invalid_argument, "lines {} to {} are no range within a height of {}",
                lines.first, lines.end, format.height);
  }
  return check_planes(planes, format, packed->planar);
}

/// One row of one packed plane, and the planar rows that go with it.
template <typename Byte>
struct RowPair {
  RowCodec codec;
  Kernels kernels;
  Components<Byte> planar{};
  std::uint64_t packed_offset = 0;
  std::uint64_t packed_bytes = 0;
};

/// Visits the rows in the order in which they lie in the packed frame.
template <typename Byte, typename Visit>
void for_each_row(const BasicPlanes<Byte>& planes, const VideoFormat& format, Lines lines,
                  Visit visit) {
  const PackedFormat& packed = *find_packed(format.pixel_format);
  const FrameLayout layout = format.layout();
  for (std::size_t index = 0; index < layout.plane_count; ++index) {
    const PlaneLayout& plane = layout.planes[index];
    const bool alpha = index > 0;
    const PlaneOrder order = alpha ? PlaneOrder{3, 3, 3} : packed.order;
    const RowCodec codec = alpha ? RowCodec{Weave::single, packed.codec.depth} : packed.codec;
    RowPair<Byte> row{
        .codec = codec, .kernels = kernels_for(codec), .packed_bytes = plane.row_bytes};
    for (std::uint32_t line = lines.first; line < std::min(lines.end, format.height); ++line) {
      const std::ptrdiff_t y = picture_row(format, packed, line);
      for (std::size_t component = 0; component < order.size(); ++component) {
        const std::size_t from = order[component];
        row.planar[component] = planes.data[from] + y * planes.stride_bytes[from];
      }
      row.packed_offset = plane.offset_bytes + line * plane.stride_bytes;
      visit(row);
    }
  }
}

void pack_row(const RowPair<const std::byte>& row, std::byte* packed, std::size_t pixels) {
  const std::size_t done = row.kernels.pack(row.planar, packed, pixels);
  if (done < pixels) {
    reference_pack(row.codec, skip_pixels(row.codec, row.planar, done),
                   packed + row.codec.packed_bytes(done), pixels - done);
  }
  // A row of v210 goes on to a multiple of 128 bytes.
  std::fill(packed + row.codec.packed_bytes(pixels), packed + row.packed_bytes, std::byte{0});
}

void unpack_row(const RowPair<std::byte>& row, SegmentReader& frame, std::size_t width) {
  const RowCodec codec = row.codec;
  for (std::size_t start = 0; start < width; start += kPiecePixels) {
    const std::size_t pixels = std::min(kPiecePixels, width - start);
    const std::byte* packed =
        frame.read(row.packed_offset + codec.packed_bytes(start), codec.packed_bytes(pixels));
    const Components<std::byte> planar = skip_pixels(codec, row.planar, start);
    const std::size_t done = row.kernels.unpack(packed, planar, pixels);
    if (done == pixels) continue;
    reference_unpack(codec, packed + codec.packed_bytes(done), skip_pixels(codec, planar, done),
                     pixels - done);
  }
}

}  // namespace
}  // namespace framewire::detail::packing

namespace framewire {

Result<void> pack_pixels(const ConstPlanes& source, const VideoFormat& format,
                         std::span<std::byte> frame, Lines lines) {
  FRAMEWIRE_TRY(detail::packing::check_call(source, format, frame.size(), lines));
  detail::packing::for_each_row(source, format, lines, [&](const auto& row) {
    detail::packing::pack_row(row, frame.data() + row.packed_offset, format.width);
  });
  return {};
}

Result<void> unpack_pixels(std::span<const Segment> frame, const VideoFormat& format,
                           const Planes& target, Lines lines) {
  std::uint64_t frame_bytes = 0;
  for (const Segment& segment : frame) frame_bytes += segment.size();
  FRAMEWIRE_TRY(detail::packing::check_call(target, format, frame_bytes, lines));
  detail::packing::SegmentReader reader(frame);
  detail::packing::for_each_row(target, format, lines, [&](const auto& row) {
    detail::packing::unpack_row(row, reader, format.width);
  });
  return {};
}

std::string_view packing_instructions() noexcept { return detail::packing::chosen_instructions(); }

}  // namespace framewire
