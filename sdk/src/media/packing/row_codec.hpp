#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace framewire::detail::packing {

/// The order of a row's samples, given its components 0, 1 and 2.
enum class Weave : std::uint8_t {
  single,   ///< 0 0 0 ...: an alpha plane.
  triple,   ///< 0 1 2, for each pixel.
  cosited,  ///< 1 0 2 0, for each two pixels: Cb Y Cr Y.
  v210,     ///< The same order, three samples to a little-endian word of 32 bits.
};

/// How a row is packed. But for v210, samples follow each other most significant bit first.
struct RowCodec {
  Weave weave{};
  unsigned depth = 0;

  [[nodiscard]] constexpr std::size_t components() const { return weave == Weave::single ? 1 : 3; }
  [[nodiscard]] constexpr bool subsampled() const { return weave >= Weave::cosited; }
  [[nodiscard]] constexpr std::size_t sample_bytes() const { return depth > 8 ? 2 : 1; }
  [[nodiscard]] constexpr unsigned least() const { return weave == Weave::v210 ? 4 : 0; }
  [[nodiscard]] constexpr unsigned most() const { return (1U << depth) - 1 - least(); }

  /// The fewest pixels after which the pattern of bytes repeats.
  [[nodiscard]] constexpr std::size_t group_pixels() const {
    if (weave == Weave::v210) return 6;
    if (weave == Weave::cosited || depth == 12) return 2;
    return depth == 10 ? 4 : 1;
  }

  /// The size of the whole groups that cover `pixels`.
  [[nodiscard]] constexpr std::size_t packed_bytes(std::size_t pixels) const {
    const std::size_t groups = (pixels + group_pixels() - 1) / group_pixels();
    if (weave == Weave::v210) return groups * 16;
    return groups * group_pixels() * (subsampled() ? 2 : components()) * depth / 8;
  }
};

/// One row of each component.
template <typename Byte>
using Components = std::array<Byte*, 3>;

/// The same rows, an even number of pixels further on if they are subsampled.
template <typename Byte>
constexpr Components<Byte> skip_pixels(RowCodec codec, Components<Byte> row, std::size_t pixels) {
  for (std::size_t index = 0; index < codec.components(); ++index) {
    row[index] += (index > 0 && codec.subsampled() ? pixels / 2 : pixels) * codec.sample_bytes();
  }
  return row;
}

// The scalar reference. It takes any number of pixels, and fills the last group with zeros.
void reference_pack(RowCodec codec, Components<const std::byte> row, std::byte* packed,
                    std::size_t pixels) noexcept;
void reference_unpack(RowCodec codec, const std::byte* packed, Components<std::byte> row,
                      std::size_t pixels) noexcept;

/// Vector code for one codec. Each function does whole groups from the start of a row, touches
/// nothing past its `pixels`, and returns how many it did.
struct Kernels {
  std::size_t (*pack)(const Components<const std::byte>& row, std::byte* packed,
                      std::size_t pixels);
  std::size_t (*unpack)(const std::byte* packed, const Components<std::byte>& row,
                        std::size_t pixels);
};

/// The best that this processor runs.
Kernels kernels_for(RowCodec codec) noexcept;
const char* chosen_instructions() noexcept;

}  // namespace framewire::detail::packing
