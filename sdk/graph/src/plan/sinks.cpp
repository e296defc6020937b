#include <filesystem>

#include "nodes/record.hpp"
#include "plan/site.hpp"

namespace framewire::detail {

namespace {

void check_destination(const Site& site, const graph::RecordOptions& options) {
  namespace fs = std::filesystem;
  if (site.whereabouts == Whereabouts::elsewhere || options.path == "-") return;
  std::error_code ignored;
  const fs::path directory = fs::path(options.path).parent_path();
  if (!directory.empty() && !fs::is_directory(directory, ignored)) {
    site.doubt("path", fmt::format("there is no directory {}", json::quote(directory.string())));
  } else if (!options.overwrite && fs::is_regular_file(options.path, ignored)) {
    site.doubt("path", fmt::format("{} exists; set \"overwrite\": true to replace it",
                                   json::quote(options.path)));
  }
}

}  // namespace

Forecast examine_record(const Site& site, const Inputs& inputs) {
  const auto path = site.claim_file("path", true);
  if (!path) return {};
  const graph::RecordOptions options{*path, site.settings.flag("overwrite").value_or(false)};
  std::vector<Format> formats;
  formats.reserve(inputs.all.streams.size());
  for (const auto& [name, format] : inputs.all.streams) formats.push_back(format);
  if (!inputs.all.known) formats.clear();
  if (const auto fits = check_recording(options, formats); !fits) {
    site.refuse("path", fits.error().message());
  }
  check_destination(site, options);
  return {maker(graph::make_record, options)};
}

Forecast examine_verify(const Site& site, const Inputs& inputs) {
  const auto* video = inputs.all.first<VideoFormat>();
  if (inputs.all.known && video == nullptr && inputs.all.first<AudioFormat>() == nullptr) {
    site.refuse({}, "neither video nor audio comes to it");
  }
  return {.make = [](const auto&) { return Result(graph::make_verify()); },
          .memory_bytes = video != nullptr ? video->frame_bytes() : 0};
}

Forecast examine_discard(const Site& /*site*/, const Inputs& /*inputs*/) {
  return {.make = [](const auto&) { return Result(graph::make_discard()); }};
}

}  // namespace framewire::detail
