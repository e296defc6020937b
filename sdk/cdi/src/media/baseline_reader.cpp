#include <algorithm>
#include <array>
#include <limits>
#include <optional>
#include <string>

#include "base/errors.hpp"
#include "cdi_baseline_profile_01_00_api.h"
#include "cdi_profile/syntax.hpp"
#include "common/boundary.hpp"
#include "common/name_table.hpp"
#include "media/avm_config.hpp"
#include "media/numbers.hpp"

namespace framewire::detail::cdi_api {
namespace {

constexpr auto kDepthItems = name_table("8", "10", "12");
constexpr auto kAlphaItems = name_table("disabled", "enabled");

/// The `name=value;` items of a config. A missing one leaves its field as it is, and an unknown one
/// is passed over, as in AWS CDI.
class ConfigItems {
 public:
  explicit ConfigItems(std::string_view text) : items_(cdi_profile::split_items(text)) {}

  [[nodiscard]] std::optional<std::string> find(std::string_view name) const {
    return std::optional<std::string>(cdi_profile::find_item(items_, name));
  }

  template <typename Enum>
  void choice(std::string_view name, const CdiEnumStringKey* table, Enum& field) {
    const auto text = find(name);
    if (!text) return;
    const int value = CdiUtilityStringToEnumValue(table, text->c_str());
    if (value == CDI_INVALID_ENUM_VALUE)
      wrong_ = name;
    else
      field = static_cast<Enum>(value);
  }

  template <typename Number, typename... Others>
  void numbers(std::string_view name, std::string_view separators, Number& first,
               Others&... others) {
    const auto text = find(name);
    if (!text) return;
    std::array<std::uint32_t, 1 + sizeof...(others)> values{first, others...};
    if (read_numbers(*text, separators, std::numeric_limits<Number>::max(), values) == 0)
      wrong_ = name;
    std::size_t index = 0;
    for (Number* field : {&first, &others...}) *field = static_cast<Number>(values[index++]);
  }

  /// The name of an item that could not be read, if any.
  [[nodiscard]] std::string_view wrong() const { return wrong_; }

 private:
  std::vector<cdi_profile::Item> items_;
  std::string_view wrong_;
};

void read_items(ConfigItems& items, CdiAvmVideoConfig& video) {
  const auto names = [&](auto type) { return CdiAvmKeyGetArray(type, &video.version); };
  video.frame_rate_den = 1;
  video.par_width = video.par_height = 1;
  items.choice("sampling", names(kKeyAvmVideoSamplingType), video.sampling);
  items.choice("depth", kDepthItems.data(), video.depth);
  items.numbers("width", "", video.width);
  items.numbers("height", "", video.height);
  items.numbers("exactframerate", "/", video.frame_rate_num, video.frame_rate_den);
  items.choice("colorimetry", names(kKeyAvmVideoColorimetryType), video.colorimetry);
  video.interlace = items.find("interlace").has_value();
  video.segmented = items.find("segmented").has_value();
  items.choice("TCS", names(kKeyAvmVideoTcsType), video.tcs);
  items.choice("RANGE", names(kKeyAvmVideoRangeType), video.range);
  items.numbers("PAR", ":", video.par_width, video.par_height);
  items.choice("alpha_included", kAlphaItems.data(), video.alpha_channel);
  items.numbers("partial_frame", "x++", video.horizontal_size, video.vertical_size,
                video.start_horizontal_pos, video.start_vertical_pos);
}

void read_items(ConfigItems& items, CdiAvmAudioConfig& audio) {
  const auto names = [&](auto type) { return CdiAvmKeyGetArray(type, &audio.version); };
  items.choice("order", names(kKeyAvmAudioChannelGroupingType), audio.grouping);
  items.choice("rate", names(kKeyAvmAudioSampleRateType), audio.sample_rate_khz);
  items.find("language").value_or("").copy(audio.language, sizeof audio.language);
}

CdiReturnStatus read_baseline(const CdiAvmConfig& config, CdiAvmBaselineConfig& baseline) {
  const auto* uri =
      std::find(kBaselineUris.begin() + 1, kBaselineUris.end(), lower_case(uri_of(config)));
  if (uri == kBaselineUris.end()) return kCdiStatusNonFatal;
  const auto type = static_cast<CdiBaselineAvmPayloadType>(uri - kBaselineUris.begin());

  ConfigItems items(data_of(config));
  CdiAvmBaselineProfileVersion version{};
  const std::string version_text = items.find("cdi_profile_version").value_or("");
  const auto checked = CdiAvmValidateBaselineVersionString(type, version_text.c_str(), &version);
  if (checked == kCdiStatusInvalidParameter) return kCdiStatusNonFatal;
  if (checked != kCdiStatusOk) return checked;

  if (type == kCdiAvmVideo) {
    baseline.video_config.version = version;
    read_items(items, baseline.video_config);
  } else if (type == kCdiAvmAudio) {
    baseline.audio_config.version = version;
    read_items(items, baseline.audio_config);
  } else {
    baseline.ancillary_data_config.version = version;
  }
  if (!items.wrong().empty()) {
    return refuse(kCdiStatusNonFatal,
                  fmt::format("the config's \"{}\" has a wrong value", items.wrong()));
  }
  baseline.payload_type = type;
  return kCdiStatusOk;
}

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

CdiReturnStatus CdiAvmParseBaselineConfiguration(const CdiAvmConfig* config,
                                                 CdiAvmBaselineConfig* baseline) {
  if (config == nullptr || baseline == nullptr) return kCdiStatusInvalidParameter;
  // The padding too, since programs look for a change of format with memcmp().
  std::memset(baseline, 0, sizeof *baseline);
  if (!api::is_sound(*config)) return kCdiStatusNonFatal;
  return api::guarded([&] { return api::read_baseline(*config, *baseline); });
}

CdiReturnStatus CdiAvmParseBaselineConfiguration2(const CdiAvmConfig* config,
                                                  CdiAvmBaselineConfigCommon* baseline) {
  return CdiAvmParseBaselineConfiguration(config,
                                          reinterpret_cast<CdiAvmBaselineConfig*>(baseline));
}
