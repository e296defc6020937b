#include <algorithm>
#include <array>
#include <bit>
#include <string_view>
#include <utility>
#include <vector>

#include "media/caps.hpp"

namespace framewire::gst {
namespace {

constexpr auto kSampleTwins = std::to_array<std::pair<SampleFormat, GstAudioFormat>>({
    {SampleFormat::s24be, GST_AUDIO_FORMAT_S24BE},
    {SampleFormat::s24, GST_AUDIO_FORMAT_S24LE},
    {SampleFormat::s32, GST_AUDIO_FORMAT_S32LE},
    {SampleFormat::f32, GST_AUDIO_FORMAT_F32LE},
    {SampleFormat::f64, GST_AUDIO_FORMAT_F64LE},
    {SampleFormat::s16, GST_AUDIO_FORMAT_S16LE},
    {SampleFormat::s16be, GST_AUDIO_FORMAT_S16BE},
    {SampleFormat::u8, GST_AUDIO_FORMAT_U8},
});

/// Channel orders, and the GStreamer channel masks that put the same channels in the same order.
/// A mask is sent by its first name.
constexpr auto kChannelMasks = std::to_array<std::pair<std::string_view, guint64>>({
    {"stereo", 0x3},
    {"2.1", 0xb},
    {"3.0", 0x7},
    {"3.1", 0xf},
    {"4.0", 0x107},
    {"quad", 0x33},
    {"quad(side)", 0xc03},
    {"5.0", 0x37},
    {"5.0(side)", 0xc07},
    {"5.1", 0x3f},
    {"5.1(side)", 0xc0f},
    {"6.1", 0xd0f},
    {"7.0", 0xc37},
    {"7.1", 0xc3f},
    {"downmix", 0x3},
    {"SMPTE2110.(ST)", 0x3},
    {"SMPTE2110.(LtRt)", 0x3},
    {"SMPTE2110.(51)", 0x3f},
});

std::string channel_order_of(const GstAudioInfo& info) {
  if (GST_AUDIO_INFO_IS_UNPOSITIONED(&info)) return {};
  if (info.channels == 1) return "mono";
  guint64 mask = 0;
  if (!gst_audio_channel_positions_to_mask(info.position, info.channels, TRUE, &mask)) return {};
  for (const auto& [name, known] : kChannelMasks) {
    if (known == mask) return std::string(name);
  }
  return {};
}

/// 0 means that the channels have no positions.
guint64 channel_mask_of(const AudioFormat& format) {
  const bool unnamed_pair = format.channel_order.empty() && format.channels == 2;
  const std::string_view order = unnamed_pair ? "stereo" : std::string_view(format.channel_order);
  for (const auto& [name, mask] : kChannelMasks) {
    if (name == order && std::cmp_equal(std::popcount(mask), format.channels)) return mask;
  }
  return 0;
}

}  // namespace

Ref<GstCaps> audio_caps() {
  std::vector<GstAudioFormat> formats;
  formats.reserve(kSampleTwins.size());
  for (const auto& [ours, theirs] : kSampleTwins) formats.push_back(theirs);
  Ref<GstCaps> caps(gst_audio_make_raw_caps(formats.data(), static_cast<guint>(formats.size()),
                                            GST_AUDIO_LAYOUT_INTERLEAVED));
  gst_caps_set_simple(caps.get(), "channels", GST_TYPE_INT_RANGE, 1,
                      static_cast<gint>(kMaxAudioChannels), nullptr);
  return caps;
}

AudioFormat format_of(const GstAudioInfo& info) {
  AudioFormat format{.sample_rate = static_cast<std::uint32_t>(info.rate),
                     .channels = static_cast<std::uint32_t>(info.channels),
                     .channel_order = channel_order_of(info)};
  for (const auto& [ours, theirs] : kSampleTwins) {
    if (theirs == GST_AUDIO_INFO_FORMAT(&info)) format.sample_format = ours;
  }
  return format;
}

AudioFormat presentable(const AudioFormat& format) {
  AudioFormat result = format;
  result.planar = false;
  if (format.sample_format == SampleFormat::s64) result.sample_format = SampleFormat::f64;
  return result;
}

Ref<GstCaps> caps_of(const AudioFormat& format) {
  GstAudioFormat samples = GST_AUDIO_FORMAT_UNKNOWN;
  for (const auto& [ours, theirs] : kSampleTwins) {
    if (ours == format.sample_format) samples = theirs;
  }
  Ref<GstCaps> caps(gst_caps_new_simple(
      "audio/x-raw", "format", G_TYPE_STRING, gst_audio_format_to_string(samples), "layout",
      G_TYPE_STRING, "interleaved", "rate", G_TYPE_INT, static_cast<gint>(format.sample_rate),
      "channels", G_TYPE_INT, static_cast<gint>(format.channels), nullptr));
  if (format.channels > 1) {
    gst_caps_set_simple(caps.get(), "channel-mask", GST_TYPE_BITMASK, channel_mask_of(format),
                        nullptr);
  }
  return caps;
}

}  // namespace framewire::gst
