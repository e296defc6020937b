#include <algorithm>
#include <array>

#include "base/errors.hpp"
#include "cdi_profile/media.hpp"
#include "framewire/cdi_profile.hpp"
#include "media/format_words.hpp"
#include "probe/cdi/basics.hpp"

namespace framewire::detail::cdi_profile {
namespace {

constexpr std::string_view kVideoUri = "https://cdi.elemental.com/specs/baseline-video";
constexpr std::string_view kAudioUri = "https://cdi.elemental.com/specs/baseline-audio";
constexpr std::string_view kAncillaryUri =
    "https://cdi.elemental.com/specs/baseline-ancillary-data";

constexpr std::array<Spelling<Profile>, 2> kProfileNames{
    {{Profile::v01_00, "01.00"}, {Profile::v02_00, "02.00"}}};

Result<void> write_language(std::string_view language, ItemWriter& items) {
  const auto is_letter = [](char c) { return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z'); };
  if (language.size() > 3 || !std::all_of(language.begin(), language.end(), is_letter)) {
    return fail(Errc::unsupported, "AWS CDI names a language in up to three letters, not as {}",
                excerpt(language));
  }
  if (!language.empty()) items.add("language", language);
  return {};
}

Result<cdi::Config> write_config(const cdi::Baseline& baseline) {
  FRAMEWIRE_TRY(validate(baseline.format));
  ItemWriter items(baseline.profile);
  std::string_view uri = kAncillaryUri;
  if (const auto* video = std::get_if<VideoFormat>(&baseline.format)) {
    uri = kVideoUri;
    FRAMEWIRE_TRY(write_items(*video, items));
  } else if (const auto* audio = std::get_if<AudioFormat>(&baseline.format)) {
    uri = kAudioUri;
    FRAMEWIRE_TRY(write_items(*audio, items));
    FRAMEWIRE_TRY(write_language(baseline.language, items));
  } else if (!std::holds_alternative<AncillaryFormat>(baseline.format)) {
    return fail(Errc::unsupported,
                "AWS CDI has profiles only for uncompressed video, audio and ancillary data: give "
                "\"{}\" a config of its own in the attributes {} and {}",
                to_string(baseline.format), cdi::kUriAttribute, cdi::kConfigAttribute);
  }
  return cdi::Config{std::string(uri), items.text()};
}

Result<cdi::Baseline> read_config(const cdi::Config& config) {
  const std::string uri = lower_case(config.uri);
  if (uri != kVideoUri && uri != kAudioUri && uri != kAncillaryUri) {
    return fail(Errc::unsupported, "{} is not the URI of a baseline profile", excerpt(config.uri));
  }
  const ItemReader items(config.data);
  const auto profile = items.choice("cdi_profile_version", kProfileNames);
  if (!profile) return Error(Errc::unsupported, std::string(profile.error().message()));

  cdi::Baseline baseline{.format = AncillaryFormat{}, .profile = *profile};
  if (uri == kVideoUri) {
    const auto video = read_video(items);
    FRAMEWIRE_TRY(video);
    baseline.format = *video;
  } else if (uri == kAudioUri) {
    const auto audio = read_audio(items);
    FRAMEWIRE_TRY(audio);
    baseline.format = *audio;
    baseline.language = items.find("language").value_or("").substr(0, 3);
  }
  if (const auto valid = validate(baseline.format); !valid) {
    return fail(Errc::malformed, "the AWS CDI config's {}", valid.error().message());
  }
  return baseline;
}

}  // namespace
}  // namespace framewire::detail::cdi_profile

namespace framewire::cdi {

Result<Config> to_config(const Baseline& baseline) {
  return detail::cdi_profile::write_config(baseline);
}

Result<Baseline> to_baseline(const Config& config) {
  return detail::cdi_profile::read_config(config);
}

Result<Format> nearest_format(const Format& format) {
  FRAMEWIRE_TRY(validate(format));
  Format offered = format;
  if (to_config({.format = format})) return offered;
  if (auto* video = std::get_if<VideoFormat>(&offered))
    *video = detail::cdi_profile::nearest(*video);
  if (auto* audio = std::get_if<AudioFormat>(&offered))
    *audio = detail::cdi_profile::nearest(*audio);
  FRAMEWIRE_TRY(to_config({.format = offered}));
  return offered;
}

Metadata to_metadata(const PayloadInfo& info) noexcept {
  std::array<std::byte, sizeof info.user_data + 1> bytes{};
  probe::cdi::FieldWriter writer(bytes);
  writer.put(info.user_data);
  if (info.without_config) writer.put(std::uint8_t{1});
  Metadata metadata;
  metadata.assign(std::span(bytes).first(writer.size()));
  return metadata;
}

PayloadInfo to_payload_info(std::span<const std::byte> metadata) noexcept {
  std::array<std::byte, sizeof(PayloadInfo::user_data) + 1> bytes{};
  probe::cdi::FieldWriter(bytes).put_padded(metadata, bytes.size());
  probe::cdi::FieldReader reader(bytes);
  // Longer metadata is the application's own, and its ninth byte means nothing here.
  return {.user_data = reader.take<std::uint64_t>(),
          .without_config = metadata.size() == bytes.size() && reader.take<std::uint8_t>() == 1};
}

}  // namespace framewire::cdi
