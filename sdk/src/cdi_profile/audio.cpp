#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "cdi_profile/media.hpp"

namespace framewire::detail::cdi_profile {
namespace {

constexpr std::uint32_t kPayloadsPerSecondAtLeast = 20;  // A payload holds 50 ms at most.

struct ChannelGroup {
  std::uint32_t channels;
  std::string_view order;                     // As ST 2110-30 writes it.
  std::array<std::string_view, 2> layouts{};  // FFmpeg's with the same channels in the same order.

  friend bool operator==(const ChannelGroup&, const ChannelGroup&) = default;
};

constexpr Spelling<ChannelGroup> group(std::string_view symbol, ChannelGroup channels) {
  return {channels, symbol, channels.order};
}

// By channel count; the first of each count is its usual one.
constexpr std::array kChannelGroups{
    group("M", {1, "SMPTE2110.(M)", {"mono"}}),
    group("ST", {2, "SMPTE2110.(ST)", {"stereo"}}),
    group("DM", {2, "SMPTE2110.(DM)"}),
    group("LtRt", {2, "SMPTE2110.(LtRt)", {"downmix"}}),
    group("SGRP", {4, "SMPTE2110.(SGRP)", {"quad", "4.0"}}),
    group("51", {6, "SMPTE2110.(51)", {"5.1", "5.1(side)"}}),
    group("71", {8, "SMPTE2110.(71)"}),
    group("222", {24, "SMPTE2110.(222)"}),
};

constexpr std::array<Spelling<std::uint32_t>, 2> kRateNames{{{48000, "48kHz"}, {96000, "96kHz"}}};

std::optional<ChannelGroup> group_of(const AudioFormat& format) {
  const std::string_view order = format.channel_order;
  // FFmpeg's "6 channels" says no more than an empty order does.
  const bool is_unspecified = order.empty() || order.ends_with(" channels");
  for (const auto& [candidate, symbol, wrapped] : kChannelGroups) {
    if (candidate.channels != format.channels) continue;
    if (is_unspecified || same_ignoring_case(order, candidate.order) ||
        order == candidate.layouts[0] || order == candidate.layouts[1]) {
      return candidate;
    }
  }
  return std::nullopt;
}

}  // namespace

AudioFormat nearest(AudioFormat format) {
  format.sample_format = SampleFormat::s24be;
  format.planar = false;

  const std::uint32_t rate = format.sample_rate > 48000 ? 96000 : 48000;
  const std::uint64_t samples =
      (std::uint64_t{format.max_samples} * rate + format.sample_rate - 1) / format.sample_rate;
  format.max_samples = static_cast<std::uint32_t>(std::min<std::uint64_t>(samples, UINT32_MAX));
  format.sample_rate = rate;

  if (group_of(format)) return format;
  for (const auto& [candidate, symbol, wrapped] : kChannelGroups) {
    if (candidate.channels < format.channels) continue;
    format.channels = candidate.channels;
    format.channel_order = candidate.order;
    break;
  }
  return format;
}

Result<void> write_items(const AudioFormat& format, ItemWriter& items) {
  const AudioFormat offered = nearest(format);
  if (offered.sample_format != format.sample_format || (format.planar && format.channels > 1)) {
    return fail(Errc::unsupported, "AWS CDI carries audio only as interleaved s24be: convert {}{}",
                format.planar ? "planar " : "", to_string(format.sample_format));
  }
  if (offered.sample_rate != format.sample_rate) {
    return fail(Errc::unsupported,
                "AWS CDI carries audio only at 48000 or 96000 Hz: resample {} Hz",
                format.sample_rate);
  }
  const std::optional<ChannelGroup> channels = group_of(format);
  if (!channels) {
    return fail(Errc::unsupported,
                "an AWS CDI audio stream is one ST 2110-30 group (M, DM, ST, LtRt, SGRP, 51, 71 or "
                "222), which {} channels in the order \"{}\" are not: remap or split them",
                format.channels, format.channel_order);
  }
  items.add("order", kChannelGroups, *channels);
  items.add("rate", kRateNames, format.sample_rate);
  return {};
}

Result<AudioFormat> read_audio(const ItemReader& items) {
  const auto channels = items.choice("order", kChannelGroups);
  const auto rate = items.choice("rate", kRateNames);
  FRAMEWIRE_TRY(channels);
  FRAMEWIRE_TRY(rate);
  return AudioFormat{.sample_rate = *rate,
                     .channels = channels->channels,
                     .channel_order = std::string(channels->order),
                     .max_samples = *rate / kPayloadsPerSecondAtLeast};
}

}  // namespace framewire::detail::cdi_profile
