#include <filesystem>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "framewire/frame_time.hpp"
#include "framewire/riff.hpp"
#include "nodes/convert.hpp"
#include "plan/site.hpp"

namespace framewire::detail {

namespace {

struct PictureSize {
  std::uint32_t width;
  std::uint32_t height;
};

Result<PictureSize> parse_picture_size(std::string_view text) {
  std::string size = lower_case(text);
  std::erase(size, ' ');
  const std::size_t cross = size.find('x');
  const std::uint64_t width = parse_unsigned(size.substr(0, cross)).value_or(0);
  const std::uint64_t height = parse_unsigned(size.substr(cross + 1)).value_or(0);
  if (cross == std::string::npos || std::min(width, height) == 0 ||
      std::max(width, height) > kMaxFrameSide) {
    return fail(Errc::invalid_argument, "{} is not a size such as 1280x720, with sides up to {}",
                json::quote(text), kMaxFrameSide);
  }
  return PictureSize{static_cast<std::uint32_t>(width), static_cast<std::uint32_t>(height)};
}

graph::ConvertOptions convert_options(const Site& site) {
  const auto size = site.parsed("size", &parse_picture_size);
  return {.pixel_format = site.parsed("pixel_format", &parse_pixel_format),
          .width = size ? std::optional(size->width) : std::nullopt,
          .height = size ? std::optional(size->height) : std::nullopt,
          .sample_format = site.parsed("sample_format", &parse_sample_format),
          .sample_rate = site.settings.whole<std::uint32_t>("sample_rate"),
          .channels = site.settings.whole<std::uint32_t>("channels")};
}

/// Whether a consumer could take one for the other. Colour labels and payload sizes may differ.
bool are_interchangeable(const Format& left, const Format& right) {
  if (left.index() != right.index()) return false;
  if (const auto* one = std::get_if<VideoFormat>(&left)) {
    const auto& other = std::get<VideoFormat>(right);
    return one->width == other.width && one->height == other.height && one->rate == other.rate &&
           one->scan == other.scan && one->pixel_format == other.pixel_format;
  }
  const auto* one = std::get_if<AudioFormat>(&left);
  const auto* other = std::get_if<AudioFormat>(&right);
  return one == nullptr ||
         (one->sample_rate == other->sample_rate && one->channels == other->channels &&
          one->sample_format == other->sample_format);
}

}  // namespace

Forecast examine_ancillary(const Site& site, const Inputs& inputs) {
  const auto path = site.claim_file("path", false);
  std::error_code ignored;
  if (path && site.whereabouts != Whereabouts::elsewhere &&
      !std::filesystem::is_other(*path, ignored)) {
    if (const auto reader = RiffReader::open(*path); !reader)
      site.doubt("path", reader.error().message());
  }
  Flow flow = inputs.all;
  if (flow.known && flow.first<VideoFormat>() == nullptr) site.refuse({}, "no video comes to it");
  if (!flow.streams.emplace("anc", AncillaryFormat()).second) {
    site.refuse({}, "a stream named \"anc\" comes to it already");
  }
  const bool loop = site.settings.flag("loop").value_or(false);
  return {maker(graph::make_ancillary, {path.value_or(""), loop}), flow,
          pool_bytes(AncillaryFormat())};
}

Forecast examine_convert(const Site& site, const Inputs& inputs) {
  const graph::ConvertOptions options = convert_options(site);
  Forecast forecast{maker(graph::make_convert, options), inputs.all};
  if (inputs.all.known && (options.pixel_format || options.width) &&
      inputs.all.first<VideoFormat>() == nullptr) {
    site.refuse({}, "it converts video, and none comes to it");
  }
  if (inputs.all.known && (options.sample_format || options.sample_rate || options.channels) &&
      inputs.all.first<AudioFormat>() == nullptr) {
    site.refuse({}, "it converts audio, and none comes to it");
  }
  for (auto& [name, format] : forecast.flow.streams) {
    auto converted = converted_format(format, options);
    if (!converted) {
      site.refuse({}, fmt::format("stream {}: {}", json::quote(name), converted.error().message()));
    } else if (*converted != format) {
      format = std::move(*converted);
      forecast.memory_bytes += pool_bytes(format);
    }
  }
  return forecast;
}

Forecast examine_delay(const Site& site, const Inputs& inputs) {
  const json::Value node = site.settings.object();
  if (node.mentions("delay_ms") == node.mentions("delay_frames")) {
    site.refuse({}, R"(it needs either "delay_ms" or "delay_frames")");
  }
  const graph::DelayOptions options{
      .time = site.settings.milliseconds("delay_ms").value_or(Duration::zero()),
      .frames = site.settings.whole<std::uint32_t>("delay_frames").value_or(0),
      .shift_timestamps = site.settings.flag("shift_timestamps").value_or(false)};
  const auto* video = inputs.all.first<VideoFormat>();
  const Rational rate = video != nullptr ? video->rate : Rational();
  const Duration delay = options.frames != 0 ? frame_offset(rate, options.frames) : options.time;
  if (options.frames != 0 && inputs.all.known && rate.numerator == 0) {
    site.refuse("delay_frames", "no video with a frame rate comes to it; give \"delay_ms\"");
  } else if (delay > graph::kMaxDelay) {
    site.refuse("delay_frames",
                fmt::format("that is {}, and the limit is {}", describe_duration(delay),
                            describe_duration(graph::kMaxDelay)));
  }

  Forecast forecast{maker(graph::make_delay, options), inputs.all, pool_bytes(inputs.all)};
  for (const auto& [name, format] : inputs.all.streams) {
    const double held =
        bytes_per_second(format).value_or(0) * std::chrono::duration<double>(delay).count();
    forecast.memory_bytes += static_cast<std::uint64_t>(std::min(held, 0x1p48));
  }
  return forecast;
}

Forecast examine_failover(const Site& site, const Inputs& inputs) {
  if (inputs.each.size() == 1) site.warn({}, "it has no second input to fail over to");
  for (std::size_t input = 0; input < inputs.each.size(); ++input) {
    for (const auto& [name, format] : inputs.each[input]->streams) {
      const Format& earlier = inputs.all.streams.at(name);
      if (are_interchangeable(format, earlier)) continue;
      site.refuse(
          {},
          fmt::format("stream {} is {} on input {}, but {} on an earlier one; convert one of them",
                      json::quote(name), to_string(format), input + 1, to_string(earlier)));
    }
  }
  graph::FailoverOptions options{.silence = site.settings.milliseconds("silence_ms")};
  options.revert_after =
      site.settings.milliseconds("revert_after_ms").value_or(options.revert_after);
  if (site.settings.flag("revert") == false) options.revert_after = kForever;
  return {maker(graph::make_failover, options), inputs.all};
}

}  // namespace framewire::detail
