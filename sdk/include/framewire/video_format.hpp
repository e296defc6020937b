#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <string_view>

#include "framewire/export.hpp"
#include "framewire/pixel_format.hpp"
#include "framewire/result.hpp"
#include "framewire/time.hpp"

namespace framewire {

inline constexpr std::size_t kMaxPlanes = 4;

/// The greatest width, and the greatest height.
inline constexpr std::uint32_t kMaxFrameSide = 65536;

enum class Scan : std::uint8_t {
  progressive,
  top_field_first,
  bottom_field_first,
  segmented,  ///< A progressive frame carried as two fields (PsF).
};

// The next three hold the code points of ITU-T H.273, as FFmpeg does. Unnamed ones are carried too.
enum class Primaries : std::uint8_t {
  bt709 = 1,
  unspecified = 2,
  bt601_625 = 5,
  bt601_525 = 6,
  bt2020 = 9,
  xyz = 10,
  dci_p3 = 11,
  display_p3 = 12,
};

enum class Transfer : std::uint8_t {
  bt709 = 1,
  unspecified = 2,
  bt601 = 6,
  linear = 8,
  srgb = 13,
  bt2020 = 14,
  pq = 16,
  st428 = 17,
  hlg = 18,
};

enum class Matrix : std::uint8_t {
  rgb = 0,
  bt709 = 1,
  unspecified = 2,
  bt601_625 = 5,
  bt601_525 = 6,
  bt2020 = 9,
  ictcp = 14,
};

enum class Range : std::uint8_t { unspecified, narrow, full, full_protect };

/// Where subsampled chroma sits among its luma samples.
enum class ChromaSiting : std::uint8_t {
  unspecified,
  left,
  center,
  top_left,
  top,
  bottom_left,
  bottom,
};

struct Color {
  Primaries primaries = Primaries::unspecified;
  Transfer transfer = Transfer::unspecified;
  Matrix matrix = Matrix::unspecified;
  Range range = Range::unspecified;
  ChromaSiting siting = ChromaSiting::unspecified;

  friend bool operator==(const Color&, const Color&) = default;
};

/// Where one plane lies in a frame's payload.
struct PlaneLayout {
  std::uint64_t offset_bytes = 0;
  std::uint64_t stride_bytes = 0;  ///< From the start of one row to the start of the next.
  std::uint64_t row_bytes = 0;     ///< The part of a stride that holds pixels.
  std::uint32_t rows = 0;
};

/// A frame's planes, which follow each other without a gap.
struct FrameLayout {
  std::array<PlaneLayout, kMaxPlanes> planes{};
  std::size_t plane_count = 0;
  std::uint64_t frame_bytes = 0;
};

/// Uncompressed video. A payload is one frame, with both of its fields.
struct FRAMEWIRE_API VideoFormat {
  std::uint32_t width = 0;
  std::uint32_t height = 0;
  Rational rate{};  ///< Frames (not fields) a second; 0 when it is unknown.
  PixelFormat pixel_format = PixelFormat::pgroup_422_10;
  Scan scan = Scan::progressive;
  Color color{};
  Rational pixel_aspect{1, 1};  ///< 0 when it is unknown.
  /// Each plane's stride; 0 leaves no padding between its rows.
  std::array<std::uint32_t, kMaxPlanes> stride_bytes{};

  /// Reads "1080p59.94", "1080i50", "640x360p25 yuv420p" and all that to_string() writes.
  static Result<VideoFormat> parse(std::string_view text);

  /// Meaningful for a format that passes validate().
  [[nodiscard]] FrameLayout layout() const noexcept;
  [[nodiscard]] std::uint64_t frame_bytes() const noexcept { return layout().frame_bytes; }

  friend bool operator==(const VideoFormat&, const VideoFormat&) = default;
};

}  // namespace framewire
