// Loads, stores and shuffles of 128 or 256 bits. It is read once for each instruction set, hence
// Highway's kind of guard.
#if defined(FRAMEWIRE_PACKING_VECTORS_INL) == defined(HWY_TARGET_TOGGLE)
#ifdef FRAMEWIRE_PACKING_VECTORS_INL
#undef FRAMEWIRE_PACKING_VECTORS_INL
#else
#define FRAMEWIRE_PACKING_VECTORS_INL
#endif

#include <hwy/highway.h>

#include "media/packing/shuffle_plan.hpp"

#if HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128

HWY_BEFORE_NAMESPACE();
namespace framewire::detail::packing::HWY_NAMESPACE {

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

}  // namespace framewire::detail::packing::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#endif
#endif
