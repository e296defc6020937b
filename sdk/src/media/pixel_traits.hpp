#pragma once

#include <array>
#include <cstdint>
#include <string_view>

#include "framewire/video_format.hpp"

namespace framewire::detail {

/// A plane's row is a whole number of groups, each of which covers `pixels` in `bytes`.
struct PlaneShape {
  std::uint8_t pixels = 0;
  std::uint8_t bytes = 0;
  std::uint8_t lines_per_row = 1;  ///< More than 1 where chroma is subsampled vertically.
};

struct PixelTraits {
  PixelFormat format{};
  std::string_view name;
  std::array<PlaneShape, kMaxPlanes> planes{};  ///< Absent planes have no bytes.
};

/// Null for a value that is no enumerator.
const PixelTraits* find_traits(PixelFormat format) noexcept;

}  // namespace framewire::detail
