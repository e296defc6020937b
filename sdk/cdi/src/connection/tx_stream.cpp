#include "connection/tx_stream.hpp"

#include <algorithm>
#include <bit>

#include "base/errors.hpp"
#include "media/avm_config.hpp"

namespace framewire::detail::cdi_api {
namespace {

constexpr std::uint64_t kLeastRoomBytes = 65536;

/// `format`, with room for a payload of `bytes` if it can have any, and otherwise a raw one.
/// Room doubles, so payloads that keep growing change the format only a few times.
Format fitted(Format format, std::uint64_t bytes) {
  const std::uint64_t room = std::bit_ceil(std::max(bytes, kLeastRoomBytes));
  if (bytes > max_payload_bytes(format)) {
    if (auto* ancillary = std::get_if<AncillaryFormat>(&format)) ancillary->max_bytes = room;
    if (auto* audio = std::get_if<AudioFormat>(&format)) {
      audio->max_samples = static_cast<std::uint32_t>(room / audio->sample_frame_bytes());
    }
  }
  return check_payload_size(format, bytes) && validate(format) ? format : RawFormat{room};
}

Format format_of(const cdi::Config& config) {
  const auto baseline = cdi::to_baseline(config);
  return baseline ? baseline->format : RawFormat{};
}

}  // namespace

Result<Stream*> TxStream::prepare(Sender& sender, const CdiAvmConfig* config, std::uint64_t bytes) {
  const bool is_new_config = config != nullptr && (!config_ || config_->uri != uri_of(*config) ||
                                                   config_->data != data_of(*config));
  // A payload that contradicted the config went as plain bytes. One that fits brings it back.
  const bool fits_config_again = std::holds_alternative<RawFormat>(format_) &&
                                 !std::holds_alternative<RawFormat>(described_) &&
                                 !std::holds_alternative<RawFormat>(fitted(described_, bytes));
  if (stream_ && !is_new_config && !fits_config_again && check_payload_size(format_, bytes))
    return &*stream_;

  std::optional<cdi::Config> next = config_;
  if (is_new_config) next = {std::string(uri_of(*config)), std::string(data_of(*config))};
  Format described = is_new_config ? format_of(*next) : described_;
  const Format format = fitted(is_new_config || fits_config_again ? described : format_, bytes);
  FRAMEWIRE_TRY(apply(sender, format, attributes(next)));
  config_ = std::move(next);
  described_ = std::move(described);
  format_ = format;
  return &*stream_;
}

Attributes TxStream::attributes(const std::optional<cdi::Config>& config) const {
  Attributes attributes;
  if (identifier_) attributes.emplace(cdi::kStreamIdAttribute, std::to_string(*identifier_));
  if (config) {
    attributes.emplace(cdi::kUriAttribute, config->uri);
    attributes.emplace(cdi::kConfigAttribute, config->data);
  }
  return attributes;
}

Result<void> TxStream::apply(Sender& sender, const Format& format, Attributes attributes) {
  if (stream_ && format.index() == format_.index()) {
    return stream_->set_format(format, std::move(attributes));
  }
  // Another kind needs another stream, whose payloads could overtake those of this one.
  if (stream_ && !stream_->flush({})) return Error::fixed(Errc::full, "the stream is draining");
  stream_.reset();

  // The endpoint's own limit is reached before `depth`, so only a lost connection drops payloads.
  // A raw stream's first size says nothing of its later ones, so it keeps out of the express lane.
  auto added = sender.add_stream(
      {.name = identifier_ ? fmt::format("stream-{}", *identifier_) : "raw",
       .format = format,
       .attributes = std::move(attributes),
       .slow_receiver = SlowReceiver::drop,
       .depth = depth_,
       .priority =
           std::holds_alternative<RawFormat>(format) ? Priority::bulk : Priority::automatic});
  FRAMEWIRE_TRY(added);
  stream_ = *std::move(added);
  return {};
}

}  // namespace framewire::detail::cdi_api
