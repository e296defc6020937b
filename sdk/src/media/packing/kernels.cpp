// Highway compiles this file once for each instruction set. Packing is bound by memory at 256 bits,
// so wider and scalable vectors would only lengthen the build.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#endif

#include <cstring>
#include <type_traits>

#include "media/packing/shuffle_plan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/packing/kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

HWY_BEFORE_NAMESPACE();
namespace framewire::detail::packing::HWY_NAMESPACE {

#if HWY_TARGET == HWY_SCALAR || HWY_TARGET == HWY_EMU128

const char* instructions() { return "scalar"; }

template <typename From, typename To>
std::size_t leave_to_reference(From /*from*/, To /*to*/, std::size_t /*pixels*/) {
  return 0;
}

Kernels choose_kernels(RowCodec /*codec*/) { return {leave_to_reference, leave_to_reference}; }

#else

namespace hn = hwy::HWY_NAMESPACE;

using Source = Components<const std::byte>;
using Target = Components<std::byte>;

constexpr hn::ScalableTag<std::uint8_t> kBytes;
constexpr hn::ScalableTag<std::uint16_t> kWords;
constexpr hn::Full128<std::uint8_t> kBlock;
constexpr std::size_t kVectorBytes = hn::MaxLanes(kBytes);
constexpr std::size_t kBlocks = kVectorBytes / kBlockBytes;

using Bytes = hn::Vec<decltype(kBytes)>;
using Words = hn::Vec<decltype(kWords)>;
using Block = hn::Vec<decltype(kBlock)>;

// Rows need not be aligned even to a sample, so memory is only ever addressed as bytes.
HWY_INLINE const std::uint8_t* raw(const std::byte* bytes) {
  return reinterpret_cast<const std::uint8_t*>(bytes);
}
HWY_INLINE std::uint8_t* raw(std::byte* bytes) { return reinterpret_cast<std::uint8_t*>(bytes); }

HWY_INLINE Bytes load(const std::byte* from) { return hn::LoadU(kBytes, raw(from)); }
HWY_INLINE void store(Bytes value, std::byte* to) { hn::StoreU(value, kBytes, raw(to)); }

#if HWY_TARGET == HWY_AVX2
HWY_INLINE Bytes join(Block first, Block last) { return hn::Combine(kBytes, last, first); }
HWY_INLINE Block first_block(Bytes value) { return hn::LowerHalf(kBlock, value); }
HWY_INLINE Block last_block(Bytes value) { return hn::UpperHalf(kBlock, value); }
#else
HWY_INLINE Bytes join(Block first, Block /*last*/) { return first; }
HWY_INLINE Block first_block(Bytes value) { return value; }
HWY_INLINE Block last_block(Bytes value) { return value; }
#endif

/// A vector whose 128-bit blocks lie `kPitch` bytes apart.
template <std::size_t kPitch>
HWY_INLINE Bytes load_blocks(const std::byte* from) {
  if constexpr (kPitch == kBlockBytes || kBlocks == 1) return load(from);
  return join(hn::LoadU(kBlock, raw(from)), hn::LoadU(kBlock, raw(from + kPitch)));
}

template <std::size_t kPitch>
HWY_INLINE void store_blocks(Bytes value, std::byte* to) {
  if constexpr (kPitch == kBlockBytes || kBlocks == 1) return store(value, to);
  hn::StoreU(first_block(value), kBlock, raw(to));
  hn::StoreU(last_block(value), kBlock, raw(to + kPitch));
}

HWY_INLINE Bytes shuffle(Bytes value, const ShufflePlan::Shuffle& order) {
  return hn::TableLookupBytesOr0(value, hn::LoadDup128(kBytes, order.data()));
}

HWY_INLINE Words scale(Words value, const ShufflePlan::Factors& factors) {
  return hn::Mul(value, hn::LoadDup128(kWords, factors.data()));
}

// In a strand of 4:2:2, each block holds a run of `kRun` luma samples, or half as many of Cb and
// then of Cr. A run of 6 leaves lanes spare, so the planes are read and written a little beyond it.
#if HWY_TARGET == HWY_AVX2

HWY_INLINE Bytes permute(Bytes value, const std::array<std::int32_t, 8>& order) {
  constexpr hn::ScalableTag<std::uint32_t> kPairs;
  return hn::BitCast(kBytes, hn::TableLookupLanes(hn::BitCast(kPairs, value),
                                                  hn::SetTableIndices(kPairs, order.data())));
}

constexpr std::array<std::int32_t, 8> kSwapMiddle{0, 1, 4, 5, 2, 3, 6, 7};
constexpr std::array<std::int32_t, 8> kCloseLuma{0, 1, 2, 4, 5, 6, 7, 7};
alignas(kBlockBytes) constexpr ShufflePlan::Shuffle kOpenChroma{0, 1, 2, 3, 4, 5,  0,
                                                                0, 6, 7, 8, 9, 10, 11};
alignas(kBlockBytes) constexpr ShufflePlan::Shuffle kCloseChroma{0, 1, 2,  3,  4,  5,
                                                                 8, 9, 10, 11, 12, 13};

template <std::size_t kRun>
HWY_INLINE Bytes load_chroma(const Source& row) {
  const Bytes planes = join(hn::LoadU(kBlock, raw(row[1])), hn::LoadU(kBlock, raw(row[2])));
  return permute(kRun == kBlockLanes ? planes : shuffle(planes, kOpenChroma), kSwapMiddle);
}

// Stores are what limits unpacking, so each plane gets just one.
template <std::size_t kRun>
HWY_INLINE void store_luma_and_chroma(Bytes luma, Bytes chroma, const Target& row) {
  chroma = permute(chroma, kSwapMiddle);
  if constexpr (kRun < kBlockLanes) {
    luma = permute(luma, kCloseLuma);
    chroma = shuffle(chroma, kCloseChroma);
  }
  store(luma, row[0]);
  hn::StoreU(first_block(chroma), kBlock, raw(row[1]));
  hn::StoreU(last_block(chroma), kBlock, raw(row[2]));
}

#else

constexpr hn::Full64<std::uint8_t> kHalfBlock;

template <std::size_t kRun>
HWY_INLINE Bytes load_chroma(const Source& row) {
  return hn::Combine(kBlock, hn::LoadU(kHalfBlock, raw(row[2])),
                     hn::LoadU(kHalfBlock, raw(row[1])));
}

template <std::size_t kRun>
HWY_INLINE void store_luma_and_chroma(Bytes luma, Bytes chroma, const Target& row) {
  store(luma, row[0]);
  hn::StoreU(hn::LowerHalf(kHalfBlock, chroma), kHalfBlock, raw(row[1]));
  hn::StoreU(hn::UpperHalf(kHalfBlock, chroma), kHalfBlock, raw(row[2]));
}

#endif

/// One vector's worth of samples deeper than 8 bits, by their ShufflePlan.
template <RowCodec kCodec>
struct DeepStep {
  static constexpr ShufflePlan kPlan = plan_shuffles(kCodec);
  static constexpr std::size_t kPixels = kPlan.pixels * kBlocks;
  static constexpr std::size_t kReach = std::max(kPixels, kBlockLanes* kBlocks);
  using Vectors = std::array<Bytes, ShufflePlan::kMost>;

  static HWY_INLINE Vectors load_strands(const Source& row) {
    if constexpr (kCodec.weave == Weave::single) {
      const Words first = hn::BitCast(kWords, load(row[0]));
      const Words second = hn::BitCast(kWords, load(row[0] + kVectorBytes));
      return {hn::BitCast(kBytes, hn::ConcatEven(kWords, second, first)),
              hn::BitCast(kBytes, hn::ConcatOdd(kWords, second, first))};
    } else if constexpr (kCodec.weave == Weave::triple) {
      return {load(row[0]), load(row[1]), load(row[2])};
    } else {
      return {load_blocks<2 * kPlan.pixels>(row[0]), load_chroma<kPlan.pixels>(row)};
    }
  }

  static HWY_INLINE void store_strands(const Vectors& strands, const Target& row) {
    if constexpr (kCodec.weave == Weave::single) {
      const Words even = hn::BitCast(kWords, strands[0]);
      const Words odd = hn::BitCast(kWords, strands[1]);
      constexpr std::size_t kPitch = 2 * kBlockBytes;
      store_blocks<kPitch>(hn::BitCast(kBytes, hn::InterleaveLower(kWords, even, odd)), row[0]);
      store_blocks<kPitch>(hn::BitCast(kBytes, hn::InterleaveUpper(kWords, even, odd)),
                           row[0] + kBlockBytes);
    } else if constexpr (kCodec.weave == Weave::triple) {
      store(strands[0], row[0]);
      store(strands[1], row[1]);
      store(strands[2], row[2]);
    } else {
      store_luma_and_chroma<kPlan.pixels>(strands[0], strands[1], row);
    }
  }

  static HWY_INLINE Words limit(Words samples) {
    if constexpr (kCodec.least() > 0) samples = hn::Max(samples, hn::Set(kWords, kCodec.least()));
    return hn::Min(samples, hn::Set(kWords, kCodec.most()));
  }

  static HWY_INLINE void pack(const Source& row, std::byte* packed) {
    Vectors strands = load_strands(row);
#pragma GCC unroll 3
    for (std::size_t strand = 0; strand < kPlan.strands; ++strand) {
      const Words samples = limit(hn::BitCast(kWords, strands[strand]));
      strands[strand] = hn::BitCast(kBytes, scale(samples, kPlan.pack_factors[strand]));
    }
#pragma GCC unroll 3
    for (std::size_t window = 0; window < kPlan.windows; ++window) {
      Bytes bytes = hn::Zero(kBytes);
#pragma GCC unroll 3
      for (std::size_t strand = 0; strand < kPlan.strands; ++strand) {
        bytes = hn::Or(bytes, shuffle(strands[strand], kPlan.to_window[strand][window]));
      }
      store_blocks<kPlan.bytes>(bytes, packed + kPlan.window_offset[window]);
    }
  }

  static HWY_INLINE void unpack(const std::byte* packed, const Target& row) {
    Vectors strands;
#pragma GCC unroll 3
    for (std::size_t strand = 0; strand < kPlan.strands; ++strand) {
      Bytes bytes = hn::Zero(kBytes);
#pragma GCC unroll 3
      for (std::size_t window = 0; window < kPlan.windows; ++window) {
        const Bytes part = load_blocks<kPlan.bytes>(packed + kPlan.window_offset[window]);
        bytes = hn::Or(bytes, shuffle(part, kPlan.to_strand[strand][window]));
      }
      const Words at_top = scale(hn::BitCast(kWords, bytes), kPlan.unpack_factors[strand]);
      strands[strand] = hn::BitCast(kBytes, hn::ShiftRight<16 - kCodec.depth>(at_top));
    }
    store_strands(strands, row);
  }
};

/// One vector's worth of 8-bit samples, which only need interleaving.
template <RowCodec kCodec>
struct ByteStep {
  static constexpr std::size_t kPixels = kVectorBytes * kCodec.group_pixels();
  static constexpr std::size_t kReach = kPixels;

  static HWY_INLINE void pack(const Source& row, std::byte* packed) {
    if constexpr (kCodec.weave == Weave::single) {
      store(load(row[0]), packed);
    } else if constexpr (kCodec.weave == Weave::triple) {
      hn::StoreInterleaved3(load(row[0]), load(row[1]), load(row[2]), kBytes, raw(packed));
    } else {
      Bytes even;
      Bytes odd;
      hn::LoadInterleaved2(kBytes, raw(row[0]), even, odd);
      hn::StoreInterleaved4(load(row[1]), even, load(row[2]), odd, kBytes, raw(packed));
    }
  }

  static HWY_INLINE void unpack(const std::byte* packed, const Target& row) {
    std::array<Bytes, 4> parts;
    if constexpr (kCodec.weave == Weave::single) {
      store(load(packed), row[0]);
    } else if constexpr (kCodec.weave == Weave::triple) {
      hn::LoadInterleaved3(kBytes, raw(packed), parts[0], parts[1], parts[2]);
      store(parts[0], row[0]);
      store(parts[1], row[1]);
      store(parts[2], row[2]);
    } else {
      hn::LoadInterleaved4(kBytes, raw(packed), parts[0], parts[1], parts[2], parts[3]);
      hn::StoreInterleaved2(parts[1], parts[3], kBytes, raw(row[0]));
      store(parts[0], row[1]);
      store(parts[2], row[2]);
    }
  }
};

/// A step does `kPixels`, and touches the planes as far as `kReach`.
template <RowCodec kCodec>
using Step = std::conditional_t<kCodec.depth == 8, ByteStep<kCodec>, DeepStep<kCodec> >;

template <RowCodec kCodec>
HWY_INLINE void step(const Source& row, std::byte* packed) {
  Step<kCodec>::pack(row, packed);
}

template <RowCodec kCodec>
HWY_INLINE void step(const Target& row, const std::byte* packed) {
  Step<kCodec>::unpack(packed, row);
}

/// A step that touches only its own pixels, if need be by way of a copy of them.
template <RowCodec kCodec, typename Planar, typename Packed>
HWY_INLINE void exact_step(const Components<Planar>& row, Packed* packed) {
  constexpr std::size_t kPixels = Step<kCodec>::kPixels;
  if constexpr (kPixels == Step<kCodec>::kReach) {
    step<kCodec>(row, packed);
  } else {
    const auto copy = [](const auto& from, const auto& to) {
      std::memcpy(to[0], from[0], 2 * kPixels);
      std::memcpy(to[1], from[1], kPixels);
      std::memcpy(to[2], from[2], kPixels);
    };
    std::array<std::byte, 3 * kVectorBytes> room{};
    const Target spare{room.data(), &room[kVectorBytes], &room[2 * kVectorBytes]};
    if constexpr (std::is_const_v<Planar>) copy(row, spare);
    step<kCodec>(Components<Planar>{spare[0], spare[1], spare[2]}, packed);
    if constexpr (std::is_const_v<Packed>) copy(spare, row);
  }
}

/// Asks for what lies further on in each plane: near the end of a row, usually the next row.
template <RowCodec kCodec, typename Planar>
HWY_INLINE void prefetch(const Components<Planar>& row) {
  constexpr std::uintptr_t kAheadBytes = 1024;
#pragma GCC unroll 3
  for (std::size_t index = 0; index < kCodec.components(); ++index) {
    const std::uintptr_t ahead = index > 0 && kCodec.subsampled() ? kAheadBytes / 2 : kAheadBytes;
    __builtin_prefetch(
        reinterpret_cast<void*>(reinterpret_cast<std::uintptr_t>(row[index]) + ahead));
  }
}

/// Steps along a row, from whichever side is const to the other.
template <RowCodec kCodec, typename Planar, typename Packed>
HWY_INLINE std::size_t convert_row(const Components<Planar> row, Packed* packed,
                                   std::size_t pixels) {
  constexpr std::size_t kPixels = Step<kCodec>::kPixels;
  constexpr std::size_t kStepBytes = kCodec.packed_bytes(kPixels);
  const std::size_t whole = pixels - pixels % kCodec.group_pixels();
  if (whole < kPixels) return 0;
  std::size_t done = 0;
  Components<Planar> here = row;
  for (Packed* at = packed; done + Step<kCodec>::kReach <= whole; at += kStepBytes) {
    prefetch<kCodec>(here);
    step<kCodec>(here, at);
    here = skip_pixels(kCodec, here, kPixels);
    done += kPixels;
  }
  // The last step overlaps the one before, which is far cheaper than a scalar tail.
  for (; done < whole; done += kPixels) {
    const std::size_t start = std::min(done, whole - kPixels);
    exact_step<kCodec>(skip_pixels(kCodec, row, start), packed + kCodec.packed_bytes(start));
  }
  return whole;
}

template <RowCodec kCodec>
HWY_FLATTEN std::size_t pack_row(const Source& row, std::byte* packed, std::size_t pixels) {
  return convert_row<kCodec>(row, packed, pixels);
}

template <RowCodec kCodec>
HWY_FLATTEN std::size_t unpack_row(const std::byte* packed, const Target& row, std::size_t pixels) {
  return convert_row<kCodec>(row, packed, pixels);
}

template <RowCodec kCodec>
constexpr Kernels kKernels{pack_row<kCodec>, unpack_row<kCodec>};

template <Weave kWeave>
Kernels kernels_of_depth(unsigned depth) {
  if (depth == 8) return kKernels<RowCodec{kWeave, 8}>;
  return depth == 10 ? kKernels<RowCodec{kWeave, 10}> : kKernels<RowCodec{kWeave, 12}>;
}

Kernels choose_kernels(RowCodec codec) {
  if (codec.weave == Weave::single) return kernels_of_depth<Weave::single>(codec.depth);
  if (codec.weave == Weave::triple) return kernels_of_depth<Weave::triple>(codec.depth);
  if (codec.weave == Weave::cosited) return kernels_of_depth<Weave::cosited>(codec.depth);
  return kKernels<RowCodec{Weave::v210, 10}>;
}

const char* instructions() { return HWY_TARGET == HWY_NEON ? "NEON" : hwy::TargetName(HWY_TARGET); }

#endif

}  // namespace framewire::detail::packing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE

namespace framewire::detail::packing {

HWY_EXPORT(choose_kernels);
HWY_EXPORT(instructions);

Kernels kernels_for(RowCodec codec) noexcept { return HWY_DYNAMIC_DISPATCH(choose_kernels)(codec); }

const char* chosen_instructions() noexcept { return HWY_DYNAMIC_DISPATCH(instructions)(); }

}  // namespace framewire::detail::packing

#endif
