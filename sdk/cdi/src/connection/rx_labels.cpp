#include "connection/rx_labels.hpp"

#include <set>

#include "base/errors.hpp"
#include "framewire/cdi_profile.hpp"
#include "framewire/receiver.hpp"
#include "media/avm_config.hpp"
#include "media/numbers.hpp"

namespace framewire::detail::cdi_api {
namespace {

std::optional<std::string> attribute_of(const StreamInfo& stream, std::string_view name) {
  const auto found = stream.attributes.find(name);
  return found == stream.attributes.end() ? std::nullopt : std::optional(found->second);
}

bool has_own_config(const StreamInfo& stream) {
  return stream.attributes.contains(cdi::kUriAttribute) &&
         stream.attributes.contains(cdi::kConfigAttribute);
}

Result<cdi::Config> config_text_of(const StreamInfo& stream) {
  if (has_own_config(stream)) {
    return cdi::Config{attribute_of(stream, cdi::kUriAttribute).value(),
                       attribute_of(stream, cdi::kConfigAttribute).value()};
  }
  const Format format = repacked_format(stream.format);
  auto text = cdi::to_config({format, attribute_of(stream, cdi::kLanguageAttribute).value_or("")});
  // A language that CDI cannot name is no reason to go without the sound.
  return text ? text : cdi::to_config({format});
}

Result<CdiAvmConfig> config_of(const StreamInfo& stream) {
  const auto text = config_text_of(stream);
  FRAMEWIRE_TRY(text);
  CdiAvmConfig config{};
  if (assign(config, text->uri, text->data)) return config;
  return fail(Errc::unsupported, "AWS CDI has room for a {} of {} bytes and a {} of {}",
              cdi::kUriAttribute, sizeof config.uri - 1, cdi::kConfigAttribute, sizeof config.data);
}

/// What `framewire send` offers against a format's fault, where it offers something.
std::string_view sender_option_for(const Format& format) {
  const Format repacked = repacked_format(format);
  const auto nearest = cdi::nearest_format(repacked);
  if (!nearest) return "";
  if (const auto* audio = std::get_if<AudioFormat>(&repacked);
      audio != nullptr && audio->sample_rate != std::get<AudioFormat>(*nearest).sample_rate) {
    return " (framewire send --sample-rate 48000)";
  }
  if (const auto* video = std::get_if<VideoFormat>(&repacked);
      video != nullptr && video->pixel_format != std::get<VideoFormat>(*nearest).pixel_format) {
    return " (framewire send --pixel-format pgroup)";
  }
  return *nearest == repacked ? "" : " (framewire send does so for a cdi:// URL)";
}

/// Repacking can make a payload three times as large, and CDI counts its bytes in an int.
Result<void> check_repacked_size(const StreamInfo& stream) {
  const std::uint64_t bytes = max_payload_bytes(repacked_format(stream.format));
  const std::uint64_t most = ReceiverLimits{}.payload_bytes;
  if (!needs_repacking(stream) || bytes <= most) return {};
  return fail(Errc::refused,
              "in AWS CDI's layout a payload of \"{}\" takes {} bytes, past the {} allowed",
              stream.name, bytes, most);
}

}  // namespace

bool needs_repacking(const StreamInfo& stream) {
  return !has_own_config(stream) && repacked_format(stream.format) != stream.format;
}

Result<void> check_readable(const StreamInfo& stream, CdiConnectionProtocolType protocol) {
  // As in AWS CDI, these need no config, and the callback hears of each that has the wrong
  // protocol.
  if (std::holds_alternative<RawFormat>(stream.format) && !has_own_config(stream)) return {};
  if (protocol == kProtocolTypeRaw) {
    if (std::holds_alternative<RawFormat>(stream.format) ||
        stream.attributes.contains(cdi::kStreamIdAttribute)) {
      return {};
    }
    return fail(Errc::refused,
                "an AWS CDI program's RAW receiver cannot take \"{}\" as {}: media needs an AVM "
                "receiver",
                stream.name, to_string(stream.format));
  }
  const auto config = config_of(stream);
  if (config) return check_repacked_size(stream);
  return fail(Errc::refused, "an AWS CDI program cannot take \"{}\" as {}: {}{}", stream.name,
              to_string(stream.format), config.error().message(), sender_option_for(stream.format));
}

RxLabels::Label& RxLabels::of(const StreamRef& stream) {
  Label& label = labels_[stream->id];
  if (label.stream == stream) return label;
  label.stream = stream;
  const auto config = config_of(*stream);
  label.config = config ? std::optional(*config) : std::nullopt;
  label.repacker.reset();
  if (needs_repacking(*stream)) label.repacker.emplace(stream->format);
  std::uint32_t given = 0;
  const auto text = attribute_of(*stream, cdi::kStreamIdAttribute);
  if (text && read_numbers(*text, "", UINT16_MAX, {&given, 1}) != 0) {
    label.identifier = static_cast<std::uint16_t>(given);
  } else if (!label.identifier && !std::holds_alternative<RawFormat>(stream->format)) {
    label.identifier = claim_identifier(*stream);
  }
  return label;
}

std::uint16_t RxLabels::claim_identifier(const StreamInfo& stream) {
  std::set<std::optional<std::uint16_t>> taken;
  for (const auto& [id, label] : labels_) taken.insert(label.identifier);
  const std::pair holder(stream.source, stream.name);
  for (const auto& [identifier, last] : holders_) {
    if (last == holder && !taken.contains(identifier)) return identifier;
  }
  std::uint16_t lowest = 0;
  while (taken.contains(lowest)) ++lowest;  // A receiver's limits allow fewer streams than this.
  holders_[lowest] = holder;
  return lowest;
}

}  // namespace framewire::detail::cdi_api
