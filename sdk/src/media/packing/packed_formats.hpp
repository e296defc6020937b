#pragma once

#include <array>
#include <cstddef>

#include "framewire/pixel_format.hpp"
#include "media/packing/row_codec.hpp"

namespace framewire::detail::packing {

/// The planar planes that a packed plane's components 0, 1 and 2 come from.
using PlaneOrder = std::array<std::size_t, 3>;

struct PackedFormat {
  PixelFormat packed{};
  PixelFormat planar{};
  RowCodec codec{};  ///< Of the first plane. A second one holds alpha, at the same depth.
  PlaneOrder order{};

  [[nodiscard]] constexpr bool is_pixel_group() const {
    return packed != PixelFormat::v210 && packed != PixelFormat::uyvy422;
  }
};

/// Null for a format that is not packed here.
const PackedFormat* find_packed(PixelFormat packed) noexcept;

}  // namespace framewire::detail::packing
