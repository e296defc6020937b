#include "stream_check.hpp"

#include <algorithm>
#include <cstring>

#include "avm_config.hpp"
#include "base/text.hpp"
#include "failure.hpp"
#include "framewire/ancillary.hpp"
#include "pattern.hpp"

namespace framewire::cdi_test {
namespace {

std::optional<cdi::Config> config_of(const StreamInfo& stream) {
  const auto uri = stream.attributes.find(cdi::kUriAttribute);
  const auto data = stream.attributes.find(cdi::kConfigAttribute);
  if (uri == stream.attributes.end() || data == stream.attributes.end()) return std::nullopt;
  return cdi::Config{uri->second, data->second};
}

}  // namespace

StreamCheck::StreamCheck(const Setting& setting, const StreamPlan& plan)
    : setting_(setting),
      plan_(plan),
      format_(plan.config ? cdi::to_baseline(*plan.config)->format : Format{}) {}

Result<StreamCheck> StreamCheck::open(const Setting& setting, const StreamPlan& plan) {
  StreamCheck check(setting, plan);
  if (check.has_pattern() || !plan.file_read.empty()) {
    auto content = Content::open(plan);
    FRAMEWIRE_TRY(content);
    check.content_ = *std::move(content);
    check.expected_.resize(plan.payload_bytes);
    FRAMEWIRE_TRY(check.content_->write(0, check.expected_, false));
  }
  if (!plan.file_write.empty()) {
    auto recording = Recording::create(plan);
    FRAMEWIRE_TRY(recording);
    check.recording_ = *std::move(recording);
  }
  return check;
}

bool StreamCheck::checks_stamps() const {
  return setting_.test.checks_user_data && plan_.pattern != Pattern::ignore;
}

std::string StreamCheck::about(std::string_view problem) const {
  const std::string stream = plan_.id ? fmt::format("stream {}, ", *plan_.id) : "";
  return fmt::format("{}payload {}: {}", stream, index_, problem);
}

Result<void> StreamCheck::check(const Arrival& arrival, Tally& tally) {
  const auto inspected = inspect(arrival, tally);
  if (!inspected) return Error(inspected.error().code(), about(inspected.error().message()));
  ++index_;
  return {};
}

Result<void> StreamCheck::inspect(const Arrival& arrival, Tally& tally) {
  const cdi::PayloadInfo info = cdi::to_payload_info(arrival.metadata.bytes());
  const UserData user_data = UserData::unpack(info.user_data);
  // First, since a payload that fails a check is the one most worth looking at.
  if (recording_) FRAMEWIRE_TRY(record(arrival.payload, tally));
  FRAMEWIRE_TRY(check_size(arrival.payload.size_bytes()));
  follow_index(arrival.payload, user_data, tally);
  if (plan_.id) FRAMEWIRE_TRY(check_config(arrival.stream, info.without_config));
  if (checks_stamps()) check_stamps(arrival, user_data, tally);

  const std::uint64_t timestamp_ns = nanoseconds_of(arrival.timestamp);
  const std::uint64_t before_ns = std::exchange(last_timestamp_ns_, timestamp_ns);
  if (setting_.test.log.timestamps && index_ != 0) {
    const auto step_ns = static_cast<std::int64_t>(timestamp_ns - before_ns);
    setting_.log.write(Severity::info, "{}", about(fmt::format("timestamp step {} ns", step_ns)));
  }
  return content_ ? check_bytes(arrival.payload) : Result<void>();
}

Result<void> StreamCheck::check_size(std::uint64_t bytes) const {
  const bool may_vary = plan_.id || plan_.riff;
  // cdi_test allows for rounding up to whole words.
  if (may_vary ? bytes <= (plan_.payload_bytes + 7) / 8 * 8 : bytes == plan_.payload_bytes)
    return {};
  return fail(Errc::malformed, "it has {} bytes, but --payload_size is {}", bytes,
              plan_.payload_bytes);
}

/// Goes on from the index that the payload claims, so that one loss is one error.
void StreamCheck::follow_index(const Payload& payload, UserData user_data, Tally& tally) {
  const bool may_restart = std::exchange(may_restart_, false);
  std::optional<std::uint64_t> claimed =
      has_pattern() ? index_in_first_word(payload) : std::nullopt;
  if (claimed && checks_stamps() && static_cast<std::uint8_t>(*claimed) != user_data.index) return;
  if (!claimed && checks_stamps()) {
    claimed = user_data.period == 0 && may_restart
                  ? 0
                  : index_ + static_cast<std::uint8_t>(user_data.index - index_);
  }
  if (claimed == 0U && index_ != 0 && may_restart) {
    setting_.log.write(Severity::warning, "{}", about("the sender has started over"));
    index_ = 0;
    stamps_.reset();
  } else if (claimed > index_) {
    tally.payload_error(about(fmt::format("payload {} came in its place", *claimed)));
    missing_ += *claimed - index_;
    index_ = *claimed;
    if (stamps_) stamps_->skip();
  }
}

Result<void> StreamCheck::check_config(const StreamRef& stream, bool without_config) {
  if (stream != configured_) {
    const auto config = config_of(*stream);
    if (config) FRAMEWIRE_TRY(take_config(*config));
    if (config) configured_ = stream;
  }
  const bool has_config = stream == configured_ && !without_config;
  if (plan_.any_config || !setting_.test.checks_user_data) return {};
  if (has_config == plan_.has_config_at(index_)) return {};
  return fail(Errc::malformed, "it {} a config, which --config_skip {} does not expect",
              has_config ? "has" : "lacks", plan_.config_skip);
}

Result<void> StreamCheck::take_config(const cdi::Config& config) {
  const auto baseline = cdi::to_baseline(config);
  FRAMEWIRE_TRY(baseline);
  if (plan_.any_config || setting_.test.log.configs) {
    setting_.log.write(Severity::info, "{}", about("config " + config.data));
  }
  if (plan_.config && detail::lower_case(config.uri) != plan_.config->uri) {
    return fail(Errc::malformed, "it is {}, unlike the stream's --avm_ flag",
                to_string(baseline->format));
  }
  if (plan_.config && setting_.test.checks_user_data) {
    const auto difference = config_difference(config, *plan_.config);
    if (difference) return fail(Errc::malformed, "its config has {}", *difference);
  }
  if (std::exchange(format_, baseline->format) != baseline->format) stamps_.reset();
  return {};
}

void StreamCheck::check_stamps(const Arrival& arrival, UserData user_data, Tally& tally) {
  if (user_data.stream_id != plan_.wire_id() ||
      user_data.index != static_cast<std::uint8_t>(index_)) {
    tally.payload_error(about(fmt::format("its user data names stream {} and index {}",
                                          user_data.stream_id, user_data.index)));
  }
  if (!stamps_) stamps_.emplace(setting_.connection.rate, format_);
  const std::int64_t error_ns =
      stamps_->error_ns(arrival.timestamp, index_, user_data.period, arrival.payload.size_bytes());
  if (error_ns == 0) return;
  tally.payload_error(
      about(fmt::format("its timestamp is off by {} ns; is --rate the sender's?", error_ns)));
}

Result<void> StreamCheck::check_bytes(const Payload& payload) {
  const auto expected_bytes = content_->write(index_, expected_, true);
  FRAMEWIRE_TRY(expected_bytes);
  if (!plan_.file_read.empty() && payload.size_bytes() != *expected_bytes) {
    return fail(Errc::malformed, "it has {} bytes, but that of --file_read has {}",
                payload.size_bytes(), *expected_bytes);
  }
  std::uint64_t offset = 0;
  for (Segment part : payload.segments()) {
    part = part.first(std::min(part.size(), *expected_bytes - offset));
    const std::byte* const expected = expected_.data() + offset;
    if (!part.empty() && std::memcmp(part.data(), expected, part.size()) != 0) {
      const auto [got, wanted] = std::mismatch(part.begin(), part.end(), expected);
      return fail(Errc::malformed, "byte {} is {:#04x}, but {} has {:#04x}",
                  wanted - expected_.data(), std::to_integer<unsigned>(*got),
                  has_pattern() ? "--pattern" : "--file_read", std::to_integer<unsigned>(*wanted));
    }
    offset += part.size();
  }
  return {};
}

Result<void> StreamCheck::record(const Payload& payload, Tally& tally) {
  Segment bytes = payload.bytes();
  if (bytes.size() != payload.size_bytes()) {
    gathered_.resize(payload.size_bytes());
    payload.copy_to(gathered_);
    bytes = gathered_;
  }
  if (plan_.riff) {
    const std::vector<AncillaryDamage> damage = parse_ancillary(bytes).damage;
    if (!damage.empty()) {
      tally.payload_error(about(fmt::format("its ancillary data is damaged at byte {}: {}",
                                            damage[0].offset_bytes, to_string(damage[0].fault))));
    }
  }
  return recording_->write(bytes);
}

}  // namespace framewire::cdi_test
