#include "connection/rx_labels.hpp"

#include <set>

#include "framewire/cdi_profile.hpp"
#include "media/avm_config.hpp"
#include "media/numbers.hpp"

namespace framewire::detail::cdi_api {
namespace {

std::optional<std::string> attribute_of(const StreamInfo& stream, std::string_view name) {
  const auto found = stream.attributes.find(name);
  return found == stream.attributes.end() ? std::nullopt : std::optional(found->second);
}

std::optional<CdiAvmConfig> config_of(const StreamInfo& stream) {
  const auto uri = attribute_of(stream, cdi::kUriAttribute);
  const auto data = attribute_of(stream, cdi::kConfigAttribute);
  const Result<cdi::Config> text =
      uri && data ? cdi::Config{*uri, *data}
                  : cdi::to_config({stream.format,
                                    attribute_of(stream, cdi::kLanguageAttribute).value_or("")});
  CdiAvmConfig config{};
  return text && assign(config, text->uri, text->data) ? std::optional(config) : std::nullopt;
}

}  // namespace

const RxLabels::Label& RxLabels::of(const StreamRef& stream) {
  Label& label = labels_[stream->id];
  if (label.stream == stream) return label;
  label.stream = stream;
  label.config = config_of(*stream);
  std::uint32_t given = 0;
  const auto text = attribute_of(*stream, cdi::kStreamIdAttribute);
  if (text && read_numbers(*text, "", UINT16_MAX, {&given, 1}) != 0) {
    label.identifier = static_cast<std::uint16_t>(given);
  } else if (!label.identifier && !std::holds_alternative<RawFormat>(stream->format)) {
    label.identifier = free_identifier();
  }
  return label;
}

std::uint16_t RxLabels::free_identifier() const {
  std::set<std::optional<std::uint16_t>> taken;
  for (const auto& [stream, label] : labels_) taken.insert(label.identifier);
  std::uint16_t lowest = 0;
  while (taken.contains(lowest)) ++lowest;  // A receiver's limits allow fewer streams than this.
  return lowest;
}

}  // namespace framewire::detail::cdi_api
