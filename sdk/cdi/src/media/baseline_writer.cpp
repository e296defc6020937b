// The C structures say more than a Format can, such as a partial frame's position, so their text
// is written here rather than by cdi::to_config().

#include <algorithm>
#include <array>
#include <string>

#include "base/errors.hpp"
#include "cdi_baseline_profile_01_00_api.h"
#include "common/boundary.hpp"
#include "media/avm_config.hpp"

namespace framewire::detail::cdi_api {
namespace {

// By the enumerators of the profile.
constexpr std::array<int, 3> kDepthBits{8, 10, 12};
constexpr std::array<int, 3> kFullChromaGroupBits{24, 120, 72};
constexpr std::array<int, 3> kHalfChromaGroupBits{32, 40, 48};
constexpr std::array<int, 8> kGroupingChannels{1, 2, 2, 2, 6, 8, 24, 4};

constexpr int kAudioSampleBits = 24;
constexpr int kAncillaryWordBits = 32;

bool is_in_range(const CdiAvmVideoConfig& video) {
  return video.sampling <= kCdiAvmVidRGB && video.depth <= kCdiAvmVidBitDepth12 &&
         video.colorimetry <= kCdiAvmVidColorimetryXYZ && video.tcs <= kCdiAvmVidTcsDensity &&
         video.range <= kCdiAvmVidRangeFull;
}

bool is_in_range(const CdiAvmAudioConfig& audio) {
  return audio.grouping <= kCdiAvmAudioSGRP && audio.sample_rate_khz <= kCdiAvmAudioSampleRate96kHz;
}

std::string items_of(const CdiAvmVideoConfig& video) {
  const auto name = [&](CdiAvmBaselineEnumStringKeyTypes type, unsigned value) {
    return CdiAvmKeyEnumToString(type, static_cast<int>(value), &video.version);
  };
  std::string text =
      fmt::format(" sampling={}; depth={}; width={}; height={}; exactframerate={}",
                  name(kKeyAvmVideoSamplingType, video.sampling), kDepthBits[video.depth],
                  video.width, video.height, video.frame_rate_num);
  if (video.frame_rate_den != 1) text += fmt::format("/{}", video.frame_rate_den);
  text += fmt::format("; colorimetry={};", name(kKeyAvmVideoColorimetryType, video.colorimetry));
  if (video.interlace) text += " interlace;";
  if (video.segmented) text += " segmented;";
  if (video.tcs != kCdiAvmVidTcsSDR)
    text += fmt::format(" TCS={};", name(kKeyAvmVideoTcsType, video.tcs));
  if (video.range != kCdiAvmVidRangeNarrow) {
    text += fmt::format(" RANGE={};", name(kKeyAvmVideoRangeType, video.range));
  }
  if (video.par_width != 1 || video.par_height != 1) {
    text += fmt::format(" PAR={}:{};", video.par_width, video.par_height);
  }
  if (video.alpha_channel == kCdiAvmAlphaUsed) text += " alpha_included=enabled;";
  if (video.horizontal_size != 0 || video.vertical_size != 0 || video.start_horizontal_pos != 0 ||
      video.start_vertical_pos != 0) {
    text += fmt::format(" partial_frame={}x{}+{}+{};", video.horizontal_size, video.vertical_size,
                        video.start_horizontal_pos, video.start_vertical_pos);
  }
  return text;
}

std::string items_of(const CdiAvmAudioConfig& audio) {
  const auto name = [&](CdiAvmBaselineEnumStringKeyTypes type, unsigned value) {
    return CdiAvmKeyEnumToString(type, static_cast<int>(value), &audio.version);
  };
  std::string text =
      fmt::format(" order={}; rate={};", name(kKeyAvmAudioChannelGroupingType, audio.grouping),
                  name(kKeyAvmAudioSampleRateType, audio.sample_rate_khz));
  const std::string_view language(audio.language, ::strnlen(audio.language, sizeof audio.language));
  if (!language.empty()) text += fmt::format(" language={};", language);
  return text;
}

/// Every member of the union begins with its version.
const CdiAvmBaselineProfileVersion& version_of(const CdiAvmBaselineConfig& baseline) {
  return baseline.ancillary_data_config.version;
}

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

CdiReturnStatus CdiAvmGetBaselineUnitSize(const CdiAvmBaselineConfig* baseline, int* unit_bits) {
  if (baseline == nullptr || unit_bits == nullptr) return kCdiStatusInvalidParameter;
  if (CdiAvmKeyGetArray(kKeyAvmPayloadType, &api::version_of(*baseline)) == nullptr) {
    return api::refuse(kCdiStatusProfileNotSupported, "the baseline profiles are 01.00 and 02.00");
  }
  if (baseline->payload_type == kCdiAvmVideo && api::is_in_range(baseline->video_config)) {
    const CdiAvmVideoConfig& video = baseline->video_config;
    *unit_bits = video.sampling == kCdiAvmVidYCbCr422 ? api::kHalfChromaGroupBits[video.depth]
                                                      : api::kFullChromaGroupBits[video.depth];
  } else if (baseline->payload_type == kCdiAvmAudio && api::is_in_range(baseline->audio_config)) {
    *unit_bits = api::kAudioSampleBits * api::kGroupingChannels[baseline->audio_config.grouping];
  } else if (baseline->payload_type == kCdiAvmAncillary) {
    *unit_bits = api::kAncillaryWordBits;
  } else {
    return api::refuse(kCdiStatusInvalidParameter,
                       "the baseline config has no payload type, or an enumerator out of range");
  }
  return kCdiStatusOk;
}

CdiReturnStatus CdiAvmMakeBaselineConfiguration(const CdiAvmBaselineConfig* baseline,
                                                CdiAvmConfig* config, int* unit_bits) {
  if (config == nullptr) return kCdiStatusInvalidParameter;
  int unwanted = 0;
  const auto checked =
      CdiAvmGetBaselineUnitSize(baseline, unit_bits == nullptr ? &unwanted : unit_bits);
  if (checked != kCdiStatusOk) return checked;
  return api::guarded([&] {
    std::string text =
        fmt::format("cdi_profile_version={:02}.00;", std::max(api::version_of(*baseline).major, 1));
    if (baseline->payload_type == kCdiAvmVideo) text += api::items_of(baseline->video_config);
    if (baseline->payload_type == kCdiAvmAudio) text += api::items_of(baseline->audio_config);
    api::assign(*config, api::kBaselineUris[baseline->payload_type], text);
    return kCdiStatusOk;
  });
}

CdiReturnStatus CdiAvmGetBaselineUnitSize2(const CdiAvmBaselineConfigCommon* baseline,
                                           int* unit_bits) {
  return CdiAvmGetBaselineUnitSize(reinterpret_cast<const CdiAvmBaselineConfig*>(baseline),
                                   unit_bits);
}

CdiReturnStatus CdiAvmMakeBaselineConfiguration2(const CdiAvmBaselineConfigCommon* baseline,
                                                 CdiAvmConfig* config, int* unit_bits) {
  return CdiAvmMakeBaselineConfiguration(reinterpret_cast<const CdiAvmBaselineConfig*>(baseline),
                                         config, unit_bits);
}
