#pragma once

#include <cstdint>
#include <optional>

#include "cdi_profile/items.hpp"

// Each kind of media's items. Writing refuses what the profiles lack, and nearest() replaces it.
namespace framewire::detail::cdi_profile {

Result<void> write_items(const VideoFormat& format, ItemWriter& items);
Result<VideoFormat> read_video(const ItemReader& items);
VideoFormat nearest(VideoFormat format);

Result<void> write_items(const AudioFormat& format, ItemWriter& items);
Result<AudioFormat> read_audio(const ItemReader& items);
AudioFormat nearest(AudioFormat format);

enum class Sampling : std::uint8_t { ycbcr_422, ycbcr_444, rgb };

/// All that the profiles can say about pixels.
struct PixelGroup {
  Sampling sampling = Sampling::ycbcr_422;
  std::uint32_t depth_bits = 10;
  bool alpha = false;
};

/// The group that loses the least of `pixels`.
PixelGroup nearest_group(PixelFormat pixels);
PixelFormat pixels_of(PixelGroup group);

/// The profiles' names for colour.
struct ColorItems {
  enum class Colorimetry : std::uint8_t { bt601, bt709, bt2020, bt2100, xyz, aces };

  Colorimetry colorimetry = Colorimetry::bt709;
  Transfer transfer = Transfer::bt709;  ///< `bt709` stands for any standard dynamic range.
  Range range = Range::narrow;
};

/// Nothing for colours that have no name there. Unspecified ones get what is usual at this height.
std::optional<ColorItems> items_of(const Color& color, std::uint32_t height);
Color color_of(const ColorItems& items, Sampling sampling, std::uint32_t height);

}  // namespace framewire::detail::cdi_profile
