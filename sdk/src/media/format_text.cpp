#include "base/errors.hpp"
#include "framewire/format.hpp"
#include "media/format_words.hpp"
#include "media/video_text.hpp"

namespace framewire::detail::format_text {
namespace {

std::string rate_word(Rational rate) {
  return rate.numerator == 0 ? "" : " rate=" + ratio_text(rate);
}

std::string write(const RawFormat& format) {
  return fmt::format("raw max_bytes={}", format.max_bytes);
}

std::string write(const VideoFormat& format) { return video_text(format); }

std::string write(const AudioFormat& format) {
  std::string text = fmt::format("audio {}Hz {}ch {}", format.sample_rate, format.channels,
                                 to_string(format.sample_format));
  if (format.planar) text += " planar";
  if (format.max_samples != AudioFormat{}.max_samples) {
    text += fmt::format(" max_samples={}", format.max_samples);
  }
  if (!format.channel_order.empty()) text += " order=" + format.channel_order;
  return text;
}

std::string write(const AncillaryFormat& format) {
  std::string text = "ancillary" + rate_word(format.rate);
  if (format.max_bytes != AncillaryFormat{}.max_bytes) {
    text += fmt::format(" max_bytes={}", format.max_bytes);
  }
  return text;
}

std::string write(const CompressedFormat& format) {
  return fmt::format("compressed{} max_bytes={} type={}", rate_word(format.rate), format.max_bytes,
                     format.media_type);
}

Result<void> read_word(const FormatWord& word, RawFormat& format) {
  if (word.key == "max_bytes") return read_number(word.value, format.max_bytes);
  return unknown_word(word, "a raw format's words: max_bytes=");
}

Result<void> read_bare_word(std::string_view word, AudioFormat& format) {
  const std::string_view before_unit = word.substr(0, word.size() - 2);
  if (word.ends_with("hz")) return read_number(before_unit, format.sample_rate);
  if (word.ends_with("ch")) return read_number(before_unit, format.channels);
  if (word == "planar") {
    format.planar = true;
    return {};
  }
  const auto samples = parse_sample_format(word);
  FRAMEWIRE_TRY(samples);
  format.sample_format = *samples;
  return {};
}

Result<void> read_word(const FormatWord& word, AudioFormat& format) {
  if (word.is_bare()) return read_bare_word(word.key, format);
  if (word.key == "max_samples") return read_number(word.value, format.max_samples);
  if (word.key != "order") return unknown_word(word, "max_samples= and order=");
  format.channel_order = word.value;
  return {};
}

Result<void> read_word(const FormatWord& word, AncillaryFormat& format) {
  if (word.key == "rate") return read_ratio(word.value, format.rate);
  if (word.key == "max_bytes") return read_number(word.value, format.max_bytes);
  return unknown_word(word, "rate= and max_bytes=");
}

Result<void> read_word(const FormatWord& word, CompressedFormat& format) {
  if (word.key == "rate") return read_ratio(word.value, format.rate);
  if (word.key == "max_bytes") return read_number(word.value, format.max_bytes);
  if (word.key != "type") return unknown_word(word, "rate=, max_bytes= and type=");
  format.media_type = word.value;
  return {};
}

template <typename Kind>
Result<Format> read_words(std::string_view text, std::string_view last_key = {}) {
  Kind format;
  while (const auto word = take_word(text, last_key)) FRAMEWIRE_TRY(read_word(*word, format));
  return Format{std::move(format)};
}

Result<Format> read_any(std::string_view text) {
  std::string_view rest = text;
  if (const auto kind = take_word(rest); kind && kind->is_bare()) {
    if (kind->key == "raw") return read_words<RawFormat>(rest);
    if (kind->key == "audio") return read_words<AudioFormat>(rest, "order");
    if (kind->key == "ancillary") return read_words<AncillaryFormat>(rest);
    if (kind->key == "compressed") return read_words<CompressedFormat>(rest, "type");
  }
  const auto video = read_video_text(text);
  FRAMEWIRE_TRY(video);
  return Format{*video};
}

template <typename Kind>
Result<Kind> validated(Result<Kind> format, std::string_view text) {
  const Result<void> outcome = format ? validate(*format) : format.error();
  if (!outcome) return outcome.error().within("format " + excerpt(text));
  return format;
}

}  // namespace
}  // namespace framewire::detail::format_text

namespace framewire {

std::string to_string(const Format& format) {
  return std::visit([](const auto& kind) { return detail::format_text::write(kind); }, format);
}

Result<Format> parse_format(std::string_view text) {
  return detail::format_text::validated(detail::format_text::read_any(text), text);
}

Result<VideoFormat> VideoFormat::parse(std::string_view text) {
  return detail::format_text::validated(detail::read_video_text(text), text);
}

}  // namespace framewire
