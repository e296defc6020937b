// Packs and unpacks one vector's worth of pixels. It is read once for each instruction set, hence
// Highway's kind of guard.
#if defined(FRAMEWIRE_PACKING_STEPS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FRAMEWIRE_PACKING_STEPS_INL
#undef FRAMEWIRE_PACKING_STEPS_INL
#else
#define FRAMEWIRE_PACKING_STEPS_INL
#endif

#include <hwy/highway.h>

#include "media/packing/vectors_inl.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

HWY_BEFORE_NAMESPACE();
namespace framewire::detail::packing::HWY_NAMESPACE {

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
    // Not left to std::array's constructor, which is compiled without this target's instructions.
    Vectors strands{hn::Zero(kBytes), hn::Zero(kBytes), hn::Zero(kBytes)};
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
    Bytes parts[4];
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

}  // namespace framewire::detail::packing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
