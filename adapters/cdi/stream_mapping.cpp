#include "adapters/cdi/stream_mapping.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "media/format_words.hpp"
#include "media/pixel_traits.hpp"
#include "probe/cdi/data_packet.hpp"

namespace framewire::detail::cdi_wire {
namespace {

const std::string* attribute(const Attributes& attributes, std::string_view name) {
  const auto found = attributes.find(name);
  return found != attributes.end() ? &found->second : nullptr;
}

std::size_t group_bytes_of(const Format& format) {
  if (const auto* video = std::get_if<VideoFormat>(&format)) {
    return find_traits(video->pixel_format)->planes[0].bytes;
  }
  if (const auto* audio = std::get_if<AudioFormat>(&format)) return audio->sample_frame_bytes();
  return std::holds_alternative<AncillaryFormat>(format) ? sizeof(std::uint32_t) : 1;
}

Result<cdi::Config> given_config(const std::string* uri, const std::string* data) {
  if (uri == nullptr) {
    return fail(Errc::invalid_argument, "the attribute {} needs {} beside it",
                cdi::kConfigAttribute, cdi::kUriAttribute);
  }
  cdi::Config config{*uri, data != nullptr ? *data : ""};
  if (config.uri.size() > probe::cdi::kMaxUriBytes ||
      config.data.size() > probe::cdi::kMaxConfigBytes) {
    return fail(
        Errc::limit_exceeded,
        "AWS CDI's configs have a URI of up to {} bytes and data of up to {}, not {} and {}",
        probe::cdi::kMaxUriBytes, probe::cdi::kMaxConfigBytes, config.uri.size(),
        config.data.size());
  }
  return config;
}

// A stream's language may be in words that CDI has no room for, which is no reason to refuse it.
Result<cdi::Config> baseline_config(const Format& format, const std::string* language) {
  if (language != nullptr) {
    if (auto config = cdi::to_config({format, *language})) return config;
  }
  return cdi::to_config({format});
}

void make_room(Format& format, std::uint64_t room_bytes) {
  if (auto* audio = std::get_if<AudioFormat>(&format)) {
    const auto samples = static_cast<std::uint32_t>(room_bytes / audio->sample_frame_bytes());
    audio->max_samples = std::max(audio->max_samples, samples);
  } else if (auto* ancillary = std::get_if<AncillaryFormat>(&format)) {
    ancillary->max_bytes = std::max(ancillary->max_bytes, room_bytes);
  }
}

}  // namespace

Result<Labelling> labelling_of(const Format& format, const Attributes& attributes) {
  if (max_payload_bytes(format) > probe::cdi::kMaxPayloadBytes) {
    return fail(Errc::limit_exceeded, "AWS CDI's payloads have at most {} bytes, not {}",
                probe::cdi::kMaxPayloadBytes, max_payload_bytes(format));
  }
  const std::string* const id = attribute(attributes, cdi::kStreamIdAttribute);
  const std::string* const uri = attribute(attributes, cdi::kUriAttribute);
  const std::string* const data = attribute(attributes, cdi::kConfigAttribute);
  const bool is_plain = std::holds_alternative<RawFormat>(format);

  Labelling labelling;
  labelling.is_avm = !is_plain || id != nullptr;
  if (!labelling.is_avm) return labelling;
  if (id != nullptr) {
    const std::optional<std::uint64_t> number = parse_unsigned(*id);
    if (!number || *number > UINT16_MAX) {
      return fail(Errc::invalid_argument, "the attribute {} is {}, and must be from 0 to 65535",
                  cdi::kStreamIdAttribute, excerpt(*id));
    }
    labelling.stream_id = static_cast<std::uint16_t>(*number);
  }

  const bool is_given = uri != nullptr || data != nullptr;
  if (is_plain && !is_given) return labelling;
  auto config = is_given ? given_config(uri, data)
                         : baseline_config(format, attribute(attributes, cdi::kLanguageAttribute));
  FRAMEWIRE_TRY(config);
  const Result<cdi::Baseline> baseline = cdi::to_baseline(*config);
  labelling.group_bytes = group_bytes_of(baseline ? baseline->format : format);
  labelling.config = *std::move(config);
  return labelling;
}

Description description_of(std::optional<std::uint16_t> stream_id,
                           const std::optional<cdi::Config>& config, std::uint64_t payload_bytes,
                           std::uint64_t room_bytes) {
  Description description{RawFormat{room_bytes}, {}};
  if (stream_id)
    description.attributes.emplace(cdi::kStreamIdAttribute, std::to_string(*stream_id));
  if (!config) return description;
  description.attributes.emplace(cdi::kUriAttribute, config->uri);
  description.attributes.emplace(cdi::kConfigAttribute, config->data);

  Result<cdi::Baseline> baseline = cdi::to_baseline(*config);
  if (!baseline) return description;
  if (!baseline->language.empty()) {
    description.attributes.emplace(cdi::kLanguageAttribute, baseline->language);
  }
  make_room(baseline->format, room_bytes);
  if (check_payload_size(baseline->format, payload_bytes)) description.format = baseline->format;
  return description;
}

}  // namespace framewire::detail::cdi_wire
