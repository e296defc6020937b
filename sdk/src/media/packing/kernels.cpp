// Highway compiles this file once for each instruction set. Packing is bound by memory at 256 bits,
// so wider and scalable vectors would only lengthen the build.
#ifndef HWY_DISABLED_TARGETS
#define HWY_DISABLED_TARGETS (~(HWY_AVX2 | HWY_SSE4 | HWY_NEON | HWY_EMU128 | HWY_SCALAR))
#endif
// The scalar target too where vectors are a given, as on Arm64, so that tests can compare the two.
#define HWY_COMPILE_ALL_ATTAINABLE

#include <cstring>
#include <type_traits>

#include "media/packing/shuffle_plan.hpp"

#undef HWY_TARGET_INCLUDE
#define HWY_TARGET_INCLUDE "media/packing/kernels.cpp"
#include <hwy/foreach_target.h>
// foreach_target.h must come first.
#include <hwy/highway.h>

#include "media/packing/steps_inl.hpp"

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

/// Steps along a row, from whichever side is const to the other.
template <RowCodec kCodec, typename Planar, typename Packed>
HWY_INLINE std::size_t convert_row(const Components<Planar> row, Packed* packed,
                                   std::size_t pixels) {
  constexpr std::size_t kPixels = Step<kCodec>::kPixels;
  constexpr std::size_t kStepBytes = kCodec.packed_bytes(kPixels);
  const std::size_t whole = pixels - pixels % kCodec.group_pixels();
  if (whole < kPixels) return 0;
  const std::size_t steps = (whole + kPixels - Step<kCodec>::kReach) / kPixels;
  Components<Planar> here = row;
  // When another thread has half of the core, every instruction counts: unrolling then
  // pays, and prefetching does not.
#pragma GCC unroll 4
  for (std::size_t index = 0; index < steps; ++index) {
    step<kCodec>(here, packed + index * kStepBytes);
    here = skip_pixels(kCodec, here, kPixels);
  }
  // The last step overlaps the one before, which is far cheaper than a scalar tail.
  for (std::size_t done = steps * kPixels; done < whole; done += kPixels) {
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
