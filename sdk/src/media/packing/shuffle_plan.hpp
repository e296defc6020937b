#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>

#include "media/packing/row_codec.hpp"

namespace framewire::detail::packing {

inline constexpr std::size_t kBlockBytes = 16;
inline constexpr std::size_t kBlockLanes = 8;

/// How to pack and unpack a run of pixels deeper than 8 bits with 128-bit operations alone.
///
/// The run's samples are held in two or three *strands* of 16-bit lanes, chosen so that no two
/// samples of one strand share a packed byte. A multiplication then shifts every sample to where it
/// lies in its two bytes, and a byte shuffle moves those to their place in a 16-byte *window* of
/// the packed run. The last window overlaps the one before it, so as to end where the run does.
struct ShufflePlan {
  using Shuffle = std::array<std::uint8_t, kBlockBytes>;
  using Factors = std::array<std::uint16_t, kBlockLanes>;
  static constexpr std::size_t kMost = 3;

  std::size_t pixels = 0;
  std::size_t strands = 0;
  std::size_t windows = 0;
  std::size_t bytes = 0;
  std::array<std::size_t, kMost> window_offset{};
  // By strand, then window.
  alignas(kBlockBytes) std::array<std::array<Shuffle, kMost>, kMost> to_window{};
  alignas(kBlockBytes) std::array<std::array<Shuffle, kMost>, kMost> to_strand{};
  // By strand. The second shifts a sample to the top of its lane, dropping its neighbour's bits.
  alignas(kBlockBytes) std::array<Factors, kMost> pack_factors{};
  alignas(kBlockBytes) std::array<Factors, kMost> unpack_factors{};
};

/// Which of the run's samples a lane holds. The strands are the even and odd samples of a single
/// component; or three components; or luma, and four lanes of Cb followed by four of Cr.
constexpr std::size_t sample_in_lane(Weave weave, std::size_t strand, std::size_t lane) {
  if (weave == Weave::single) return 2 * lane + strand;
  if (weave == Weave::triple) return 3 * lane + strand;
  return strand == 0 ? 2 * lane + 1 : 4 * (lane % 4) + 2 * (lane / 4);
}

struct SamplePlace {
  std::array<std::size_t, 2> bytes;  ///< Of the packed run: the less significant one first.
  std::size_t shift;
};

constexpr SamplePlace place_of(RowCodec codec, std::size_t sample) {
  if (codec.weave == Weave::v210) {
    const std::size_t bit = sample / 3 * 32 + sample % 3 * 10;
    return {{bit / 8, bit / 8 + 1}, bit % 8};
  }
  const std::size_t bit = sample * codec.depth;
  return {{bit / 8 + 1, bit / 8}, 16 - codec.depth - bit % 8};
}

constexpr void route_sample(ShufflePlan& plan, RowCodec codec, std::size_t strand,
                            std::size_t lane) {
  const SamplePlace place = place_of(codec, sample_in_lane(codec.weave, strand, lane));
  if (place.bytes[0] >= plan.bytes) return;  // v210 fills only six lanes.
  plan.pack_factors[strand][lane] = static_cast<std::uint16_t>(1U << place.shift);
  plan.unpack_factors[strand][lane] =
      static_cast<std::uint16_t>(1U << (16 - codec.depth - place.shift));
  for (std::size_t window = 0; window < plan.windows; ++window) {
    for (std::size_t half = 0; half < 2; ++half) {
      const std::size_t in_window = place.bytes[half] - plan.window_offset[window];
      if (in_window >= kBlockBytes) continue;
      plan.to_window[strand][window][in_window] = static_cast<std::uint8_t>(2 * lane + half);
      plan.to_strand[strand][window][2 * lane + half] = static_cast<std::uint8_t>(in_window);
    }
  }
}

constexpr ShufflePlan plan_shuffles(RowCodec codec) {
  constexpr std::uint8_t kGivesZero = 0x80;
  ShufflePlan plan;
  plan.pixels = codec.weave == Weave::single ? 2 * kBlockLanes : kBlockLanes;
  plan.pixels -= plan.pixels % codec.group_pixels();
  plan.strands = codec.weave == Weave::triple ? 3 : 2;
  plan.bytes = codec.packed_bytes(plan.pixels);
  plan.windows = (plan.bytes + kBlockBytes - 1) / kBlockBytes;
  for (std::size_t window = 0; window < plan.windows; ++window) {
    plan.window_offset[window] = std::min(window * kBlockBytes, plan.bytes - kBlockBytes);
  }
  for (std::size_t strand = 0; strand < plan.strands; ++strand) {
    for (auto& shuffle : plan.to_window[strand]) shuffle.fill(kGivesZero);
    for (auto& shuffle : plan.to_strand[strand]) shuffle.fill(kGivesZero);
    for (std::size_t lane = 0; lane < kBlockLanes; ++lane) route_sample(plan, codec, strand, lane);
  }
  return plan;
}

}  // namespace framewire::detail::packing
