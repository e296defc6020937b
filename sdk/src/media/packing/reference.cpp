#include <algorithm>

#include "media/packing/row_codec.hpp"

namespace framewire::detail::packing {
namespace {

/// Calls `visit` with the address of each sample in the order of packing, and with null for those
/// that only fill out the last group.
template <typename Byte, typename Visit>
void for_each_sample(RowCodec codec, Components<Byte> row, std::size_t pixels, Visit visit) {
  const std::size_t group = codec.group_pixels();
  const std::size_t padded = (pixels + group - 1) / group * group;
  const auto sample = [&](std::size_t component, std::size_t index, std::size_t count) {
    visit(index < count ? row[component] + index * codec.sample_bytes() : nullptr);
  };
  for (std::size_t pixel = 0; pixel < padded; ++pixel) {
    if (codec.subsampled()) sample(1 + pixel % 2, pixel / 2, (pixels + 1) / 2);
    sample(0, pixel, pixels);
    if (codec.weave != Weave::triple) continue;
    sample(1, pixel, pixels);
    sample(2, pixel, pixels);
  }
}

unsigned load_sample(RowCodec codec, const std::byte* sample) {
  if (sample == nullptr) return 0;
  unsigned value = std::to_integer<unsigned>(sample[0]);
  if (codec.depth > 8) value |= std::to_integer<unsigned>(sample[1]) << 8U;
  return std::clamp(value, codec.least(), codec.most());
}

void store_sample(RowCodec codec, std::byte* sample, unsigned value) {
  if (sample == nullptr) return;
  value &= (1U << codec.depth) - 1;
  sample[0] = static_cast<std::byte>(value);
  if (codec.depth > 8) sample[1] = static_cast<std::byte>(value >> 8U);
}

}  // namespace

void reference_pack(RowCodec codec, Components<const std::byte> row, std::byte* packed,
                    std::size_t pixels) noexcept {
  unsigned bits = 0;
  unsigned count = 0;
  if (codec.weave == Weave::v210) {
    for_each_sample(codec, row, pixels, [&](const std::byte* sample) {
      bits |= load_sample(codec, sample) << count;
      count = (count + 10) % 30;
      if (count != 0) return;
      for (int byte = 0; byte < 4; ++byte, bits >>= 8U) *packed++ = static_cast<std::byte>(bits);
    });
    return;
  }
  for_each_sample(codec, row, pixels, [&](const std::byte* sample) {
    bits = bits << codec.depth | load_sample(codec, sample);
    for (count += codec.depth; count >= 8; count -= 8) {
      *packed++ = static_cast<std::byte>(bits >> (count - 8));
    }
  });
}

void reference_unpack(RowCodec codec, const std::byte* packed, Components<std::byte> row,
                      std::size_t pixels) noexcept {
  unsigned bits = 0;
  unsigned count = 0;
  if (codec.weave == Weave::v210) {
    for_each_sample(codec, row, pixels, [&](std::byte* sample) {
      for (int byte = 0; count == 0 && byte < 4; ++byte) {
        bits = bits >> 8U | std::to_integer<unsigned>(*packed++) << 24U;
      }
      store_sample(codec, sample, bits >> count);
      count = (count + 10) % 30;
    });
    return;
  }
  for_each_sample(codec, row, pixels, [&](std::byte* sample) {
    for (; count < codec.depth; count += 8) {
      bits = bits << 8U | std::to_integer<unsigned>(*packed++);
    }
    count -= codec.depth;
    store_sample(codec, sample, bits >> count);
  });
}

}  // namespace framewire::detail::packing
