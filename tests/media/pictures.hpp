#pragma once

#include "framewire/format.hpp"
#include "framewire/packing.hpp"
#include "media/random.hpp"
#include "support/results.hpp"

namespace framewire::test::media {

/// The same picture, planar and without padding.
inline VideoFormat planar_of(const VideoFormat& packed) {
  return {.width = packed.width,
          .height = packed.height,
          .pixel_format = *planar_form(packed.pixel_format)};
}

inline Bytes packed_from(const Bytes& picture, const VideoFormat& format) {
  Bytes frame(format.frame_bytes(), std::byte{0xee});
  must(pack_pixels(planes_of(planar_of(format), picture.data()), format, frame));
  return frame;
}

inline Bytes unpacked_from(const Bytes& frame, const VideoFormat& format) {
  Bytes picture(planar_of(format).frame_bytes(), std::byte{0xee});
  must(unpack_pixels(frame, format, planes_of(planar_of(format), picture.data())));
  return picture;
}

/// Noise whose samples fit the format's depth.
inline Bytes random_picture(Random& random, const VideoFormat& format) {
  const std::string_view name = to_string(planar_of(format).pixel_format);
  Bytes picture = random.bytes(planar_of(format).frame_bytes());
  if (!name.ends_with("le")) return picture;
  const auto mask = static_cast<std::byte>(name.ends_with("10le") ? 0x03 : 0x0f);
  for (std::size_t index = 1; index < picture.size(); index += 2) picture[index] &= mask;
  return picture;
}

}  // namespace framewire::test::media
