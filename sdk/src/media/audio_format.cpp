#include "framewire/audio_format.hpp"

#include <array>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "media/format_words.hpp"

namespace framewire {
namespace {

struct SampleTraits {
  std::string_view name;
  std::uint32_t bytes;
};

/// In the order of the enumerators.
constexpr auto kSampleTraits = std::to_array<SampleTraits>({{"u8", 1},
                                                            {"s16", 2},
                                                            {"s16be", 2},
                                                            {"s24", 3},
                                                            {"s24be", 3},
                                                            {"s32", 4},
                                                            {"s64", 8},
                                                            {"f32", 4},
                                                            {"f64", 8}});

SampleTraits sample_traits(SampleFormat format) {
  const auto index = static_cast<std::size_t>(format);
  return index < kSampleTraits.size() ? kSampleTraits[index] : SampleTraits{"unknown", 0};
}

}  // namespace

std::string_view to_string(SampleFormat format) noexcept { return sample_traits(format).name; }

std::uint32_t sample_bytes(SampleFormat format) noexcept { return sample_traits(format).bytes; }

Result<SampleFormat> parse_sample_format(std::string_view name) {
  std::string plain = detail::lower_case(name);
  if (plain.ends_with("le") && !plain.ends_with("bele")) plain.resize(plain.size() - 2);
  for (std::size_t index = 0; index < kSampleTraits.size(); ++index) {
    if (kSampleTraits[index].name == plain) return static_cast<SampleFormat>(index);
  }
  return detail::fail(Errc::invalid_argument,
                      "{} is not a sample format: use u8, s16, s16be, s24, s24be, s32, s64, f32 "
                      "or f64",
                      detail::excerpt(name));
}

}  // namespace framewire
