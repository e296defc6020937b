#include "nodes/wire_format.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "convert/converter.hpp"
#include "convert/pixel_choice.hpp"
#include "framewire/cdi_profile.hpp"

namespace framewire::detail {

namespace {

bool is_cdi(const Destination& destination) {
  return lower_case(destination.url).starts_with("cdi://") ||
         lower_case(destination.redundant_url).starts_with("cdi://");
}

}  // namespace

Result<WireFormat> WireFormat::create(const graph::SendNodeOptions& options) {
  WireFormat wire;
  wire.to_cdi_ = std::any_of(options.sender.to.begin(), options.sender.to.end(), is_cdi);
  wire.pixel_groups_ = lower_case(options.pixel_format) == "pgroup";
  if (!wire.pixel_groups_ && !options.pixel_format.empty()) {
    const auto pixels = parse_pixel_format(options.pixel_format);
    FRAMEWIRE_TRY(pixels);
    wire.pixels_ = *pixels;
  }
  return wire;
}

Result<WireFormat::Choice> WireFormat::choose(const graph::Track& track) const {
  Format asked = track.format;
  if (auto* video = std::get_if<VideoFormat>(&asked)) {
    if (pixel_groups_) *video = with_pixels(*video, nearest_pixel_groups(video->pixel_format));
    if (pixels_) *video = with_pixels(*video, *pixels_);
  }
  if (!to_cdi_ || std::holds_alternative<RawFormat>(asked)) return Choice{asked, {}};

  auto carried = cdi::nearest_format(asked);
  if (!carried) return carried.error().within(fmt::format("stream \"{}\"", track.name));
  if (*carried == asked) return Choice{asked, {}};
  if (auto* audio = std::get_if<AudioFormat>(&*carried)) {
    audio->max_samples = resampled_samples(std::get<AudioFormat>(asked), audio->sample_rate);
  }
  return Choice{*carried, fmt::format("AWS CDI cannot carry \"{}\" as {}; converting it to {}",
                                      track.name, to_string(asked), to_string(*carried))};
}

}  // namespace framewire::detail
