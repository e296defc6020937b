#include "avm_config.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <vector>

#include "base/text.hpp"
#include "cdi_profile/syntax.hpp"
#include "failure.hpp"

namespace framewire::cdi_test {
namespace {

using Keywords = std::vector<std::string_view>;

/// The values of one item, as profiles 01.00 and 02.00 spell them.
struct Spellings {
  std::string_view what;
  Keywords first;
  Keywords second{};

  [[nodiscard]] const Keywords& of(cdi::Profile profile) const {
    return profile == cdi::Profile::v01_00 || second.empty() ? first : second;
  }

  /// Takes either profile's spelling, and returns that of `profile`.
  std::string_view read(Values& values, cdi::Profile profile) const {
    for (const Keywords* keywords : {&first, &second}) {
      for (std::size_t index = 0; index < keywords->size(); ++index) {
        if (values.take_if((*keywords)[index])) return of(profile)[index];
      }
    }
    return of(profile)[values.choice(what, of(profile))];
  }

  [[nodiscard]] std::string describe(cdi::Profile profile) const {
    return fmt::format("  {:<18}{}\n", what, either_of(of(profile)));
  }
};

const Spellings kSampling{
    "sampling", {"YCbCr444", "YCbCr422", "RGB"}, {"YCbCr-4:4:4", "YCbCr-4:2:2", "RGB"}};
const Spellings kAlpha{"alpha", {"Unused", "Used"}};
const Spellings kDepth{"depth", {"8bit", "10bit", "12bit"}};
const Spellings kColorimetry{"colorimetry",
                             {"BT601", "BT709", "BT2020", "BT2100", "ST2065-1", "ST2065-3", "XYZ"}};
const Spellings kTcs{
    "TCS",
    {"SDR", "PQ", "HLG", "Linear", "BT2100LINPQ", "BT2100LINHLG", "ST2065-1", "ST428-1", "Density"},
    {"SDR", "PQ", "HLG", "LINEAR", "BT2100LINPQ", "BT2100LINHLG", "ST2065-1", "ST428-1",
     "DENSITY"}};
const Spellings kRange{
    "range", {"Narrow", "FullProtect", "Full"}, {"NARROW", "FULLPROTECT", "FULL"}};
const Spellings kOrder{"order",
                       {"M", "DM", "ST", "LtRt", "51", "71", "222", "SGRP"},
                       {"SMPTE2110.(M)", "SMPTE2110.(DM)", "SMPTE2110.(ST)", "SMPTE2110.(LtRt)",
                        "SMPTE2110.(51)", "SMPTE2110.(71)", "SMPTE2110.(222)", "SMPTE2110.(SGRP)"}};
const Spellings kSampleRate{"sample rate", {"48kHz", "96kHz"}};

cdi::Profile read_profile(Values& values) {
  constexpr std::array<std::string_view, 2> kVersions{"01.00", "02.00"};
  const bool is_version = values.peek().size() == 5 && values.peek()[2] == '.';
  return static_cast<cdi::Profile>(is_version ? values.choice("a profile version", kVersions) : 0);
}

/// A config of that kind of media with only its version item.
cdi::Config blank_config(const Format& sample, cdi::Profile profile) {
  cdi::Config config = *cdi::to_config({.format = sample, .profile = profile});
  config.data.resize(config.data.find(';') + 1);
  return config;
}

std::uint64_t read_side(Values& values, std::string_view what, std::uint64_t least = 0) {
  return values.number(what, least, UINT16_MAX);
}

/// The items that follow the colorimetry, which are left out at their defaults.
std::string read_optional_video_items(Values& values, cdi::Profile profile, bool has_alpha) {
  std::string items;
  if (values.boolean("interlace")) items += " interlace;";
  if (values.boolean("segmented")) items += " segmented;";
  const std::string_view tcs = kTcs.read(values, profile);
  if (tcs != kTcs.of(profile).front()) items += fmt::format(" TCS={};", tcs);
  const std::string_view range = kRange.read(values, profile);
  if (range != kRange.of(profile).front()) items += fmt::format(" RANGE={};", range);
  const std::uint64_t par_width = values.number("a PAR width", 0, INT32_MAX);
  const std::uint64_t par_height = values.number("a PAR height", 0, INT32_MAX);
  if (par_width != 1 || par_height != 1) items += fmt::format(" PAR={}:{};", par_width, par_height);
  if (has_alpha) items += " alpha_included=enabled;";
  const std::uint64_t top = read_side(values, "a first line");
  const std::uint64_t lines = read_side(values, "a line count");
  const std::uint64_t left = read_side(values, "a first column");
  const std::uint64_t columns = read_side(values, "a column count");
  if (top + lines + left + columns != 0) {
    items += fmt::format(" partial_frame={}x{}+{}+{};", columns, lines, left, top);
  }
  return items;
}

/// In lower case, with the defaults filled in.
std::map<std::string, std::string> items_of(const cdi::Config& config) {
  std::map<std::string, std::string> items{{"tcs", "sdr"},
                                           {"range", "narrow"},
                                           {"par", "1:1"},
                                           {"alpha_included", "disabled"},
                                           {"partial_frame", "0x0+0+0"},
                                           {"interlace", "false"},
                                           {"segmented", "false"},
                                           {"language", "none"}};
  for (const detail::cdi_profile::Item& item : detail::cdi_profile::split_items(config.data)) {
    std::string value = item.value.empty() ? "true" : detail::lower_case(item.value);
    if (value.ends_with("/1")) value.resize(value.size() - 2);
    items[detail::lower_case(item.name)] = value;
  }
  return items;
}

}  // namespace

cdi::Config read_video_config(Values& values) {
  const cdi::Profile profile = read_profile(values);
  const std::uint64_t width = read_side(values, "a width", 1);
  const std::uint64_t height = read_side(values, "a height", 1);
  const std::string_view sampling = kSampling.read(values, profile);
  const bool has_alpha = kAlpha.read(values, profile) == "Used";
  const std::string_view depth = kDepth.read(values, profile);
  std::string rate = std::to_string(values.number("a rate numerator", 1, INT32_MAX));
  const std::uint64_t denominator = values.number("a rate denominator", 1, INT32_MAX);
  if (denominator != 1) rate += fmt::format("/{}", denominator);
  const std::string_view colorimetry = kColorimetry.read(values, profile);

  cdi::Config config = blank_config(VideoFormat{.width = 2, .height = 2}, profile);
  config.data +=
      fmt::format(" sampling={}; depth={}; width={}; height={}; exactframerate={}; colorimetry={};",
                  sampling, depth.substr(0, depth.find('b')), width, height, rate, colorimetry);
  config.data += read_optional_video_items(values, profile, has_alpha);
  if (const auto baseline = cdi::to_baseline(config); !baseline) {
    values.refuse(fmt::format("is no video format: {}", baseline.error().message()));
  }
  return config;
}

cdi::Config read_audio_config(Values& values) {
  const cdi::Profile profile = read_profile(values);
  cdi::Config config = blank_config(AudioFormat{}, profile);
  config.data += fmt::format(" order={};", kOrder.read(values, profile));
  config.data += fmt::format(" rate={};", kSampleRate.read(values, profile));
  if (values.take_if("none")) return config;
  const std::string language = values.text("a language, or none");
  if (!cdi::to_config({.format = AudioFormat{}, .language = language})) {
    values.refuse(fmt::format("needs a language of up to three letters, not '{:.20}'", language));
  }
  config.data += fmt::format(" language={};", language);
  return config;
}

cdi::Config read_ancillary_config(Values& values) {
  return blank_config(AncillaryFormat{}, read_profile(values));
}

std::string describe_video_values(Values& version) {
  const cdi::Profile profile = read_profile(version);
  return "--avm_video takes an optional profile version (01.00 or 02.00), then in this order:\n"
         "  width, height     1 to 65535\n" +
         kSampling.describe(profile) + kAlpha.describe(profile) + kDepth.describe(profile) +
         "  rate              a numerator and a denominator\n" + kColorimetry.describe(profile) +
         "  interlace         true or false\n"
         "  segmented         true or false\n" +
         kTcs.describe(profile) + kRange.describe(profile) +
         "  pixel aspect      a width and a height\n"
         "  partial frame     first line, line count, first column, column count; or 0 0 0 0\n";
}

std::string describe_audio_values(Values& version) {
  const cdi::Profile profile = read_profile(version);
  return "--avm_audio takes an optional profile version (01.00 or 02.00), then in this order:\n" +
         kOrder.describe(profile) + kSampleRate.describe(profile) +
         "  language          up to three letters, or none\n";
}

std::optional<std::string> config_difference(const cdi::Config& got, const cdi::Config& expected) {
  auto got_items = items_of(got);
  for (const auto& [name, value] : items_of(expected)) {
    if (got_items[name] != value) return fmt::format("{}={}, not {}", name, got_items[name], value);
  }
  return std::nullopt;
}

}  // namespace framewire::cdi_test
