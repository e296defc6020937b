#include <gtest/gtest.h>

#include <random>

#include "cdi/vectors.hpp"
#include "framewire/cdi_profile.hpp"
#include "support/results.hpp"

namespace framewire::cdi {
namespace {

using test::fails_with;
using test::must;

struct CapturedConfig {
  Config config;
  std::uint64_t unit_bits = 0;
};

std::vector<CapturedConfig> captured_configs() {
  std::ifstream file = test::open_vector("baseline_configs.tsv");
  std::string heading;
  std::getline(file, heading);
  std::vector<CapturedConfig> rows;
  std::size_t data_bytes = 0;
  for (CapturedConfig row; file >> row.config.uri >> row.unit_bits >> data_bytes >> std::ws;) {
    std::getline(file, row.config.data);
    EXPECT_EQ(row.config.data.size(), data_bytes);
    rows.push_back(row);
  }
  EXPECT_EQ(rows.size(), 40U);
  return rows;
}

Config video_config(std::string_view items) {
  return {"https://cdi.elemental.com/specs/baseline-video",
          std::string("cdi_profile_version=02.00; ").append(items)};
}

VideoFormat hd(PixelFormat pixels = PixelFormat::pgroup_422_10) {
  return {.width = 1920, .height = 1080, .rate = {60, 1}, .pixel_format = pixels};
}

TEST(CdiProfile, ReadsAndWritesEveryCapturedConfig) {
  for (auto [config, unit_bits] : captured_configs()) {
    SCOPED_TRACE(config.data);
    Baseline baseline = must(to_baseline(config));
    if (const auto* audio = std::get_if<AudioFormat>(&baseline.format)) {
      EXPECT_EQ(8 * audio->sample_frame_bytes(), unit_bits);
    } else if (const auto* video = std::get_if<VideoFormat>(&baseline.format)) {
      const VideoFormat pixel{.width = 1, .height = 1, .pixel_format = video->pixel_format};
      EXPECT_EQ(8 * pixel.layout().planes[0].row_bytes, unit_bits);
    }
    // A format holds the rectangle of a partial frame, and not the frame around it.
    if (const auto partial = config.data.find(" partial_frame"); partial != std::string::npos) {
      config.data.erase(partial);
      baseline = must(to_baseline(config));
    }
    EXPECT_EQ(must(to_config(baseline)), config);
  }
}

TEST(CdiProfile, ReadsEveryOptionalVideoItem) {
  const Baseline baseline = must(to_baseline(captured_configs()[9].config));
  const VideoFormat expected{
      .width = 200,
      .height = 200,
      .rate = {30000, 1001},
      .pixel_format = PixelFormat::pgroup_422_10_alpha,
      .scan = Scan::segmented,
      .color = {Primaries::bt2020, Transfer::linear, Matrix::bt2020, Range::full_protect},
      .pixel_aspect = {4, 3}};
  EXPECT_EQ(to_string(baseline.format), to_string(expected));
}

TEST(CdiProfile, ReadsAudioWithItsLanguageAndProfile) {
  const AudioFormat format{
      .sample_rate = 96000, .channel_order = "SMPTE2110.(ST)", .max_samples = 4800};
  EXPECT_EQ(must(to_baseline(captured_configs()[38].config)),
            (Baseline{format, "eng", Profile::v02_00}));
}

TEST(CdiProfile, NamesTheUsualColorsWhereAFormatHasNone) {
  VideoFormat format = hd();
  EXPECT_EQ(must(to_config({format})), captured_configs()[4].config);
  format.height = 576;
  EXPECT_TRUE(test::contains(must(to_config({format})).data, "colorimetry=BT601;"));
  format.color = {Primaries::bt2020, Transfer::pq, Matrix::bt2020};
  EXPECT_TRUE(test::contains(must(to_config({format})).data, "colorimetry=BT2100; TCS=PQ;"));
}

TEST(CdiProfile, IgnoresCaseAndUnknownItems) {
  const Baseline baseline = must(to_baseline(video_config(
      "SAMPLING=rgb;Depth=12; future=1; width=8; height=2; exactframerate=50; colorimetry=bt709")));
  EXPECT_EQ(std::get<VideoFormat>(baseline.format).pixel_format, PixelFormat::pgroup_rgb_12);
}

TEST(CdiProfile, ReadsWhatEarlyReleasesWroteAsWhatTodaysWrite) {
  const std::pair<std::string, std::string> spellings[] = {
      {"width=8, colorimetry=BT709;", "width=8; colorimetry=BT709;"},
      {"width=8, colorimetry=ST2065_1; TCS=ST428_1;",
       "width=8; colorimetry=ST2065-1; TCS=ST428-1;"},
      {"width=8; colorimetry=ST2065_3; TCS=ST2065_1;",
       "width=8; colorimetry=ST2065-3; TCS=ST2065-1;"}};
  const std::string rest = " height=2; sampling=RGB; depth=8; exactframerate=50;";
  for (const auto& [early, current] : spellings) {
    EXPECT_EQ(must(to_baseline(video_config(early + rest))),
              must(to_baseline(video_config(current + rest))));
  }
  EXPECT_TRUE(fails_with(to_baseline(video_config("width=1,280;")), Errc::malformed, "\"1,280\""));
}

TEST(CdiProfile, IgnoresTheCaseOfTheUri) {
  Config config = must(to_config({AudioFormat{}}));
  const Baseline expected = must(to_baseline(config));
  config.uri.replace(0, 5, "HTTPS");
  EXPECT_EQ(must(to_baseline(config)), expected);
}

TEST(CdiProfile, NamesTheItemThatIsWrong) {
  const auto read = [](std::string_view items) { return to_baseline(video_config(items)); };
  EXPECT_TRUE(fails_with(read(""), Errc::malformed, "lacks its \"width\""));
  EXPECT_TRUE(fails_with(read("width=-1;"), Errc::malformed, "\"width\" cannot be \"-1\""));
  EXPECT_TRUE(fails_with(read("width=8; height=2; exactframerate=50; sampling=RGB; depth=9;"),
                         Errc::malformed, "\"depth\" cannot be \"9\""));
  EXPECT_TRUE(fails_with(
      read("width=0; height=2; exactframerate=50; sampling=RGB; depth=8; colorimetry=XYZ;"),
      Errc::malformed, "width is 0"));
  EXPECT_TRUE(fails_with(to_baseline({"urn:x", ""}), Errc::unsupported, "urn:x"));
  EXPECT_TRUE(fails_with(to_baseline({video_config("").uri, "cdi_profile_version=03.00;"}),
                         Errc::unsupported, "03.00"));
}

TEST(CdiProfile, RefusesInWordsWhatTheProfilesLackAndOffersTheNearest) {
  const auto video = [](auto change) {
    VideoFormat format = hd();
    change(format);
    return format;
  };
  const std::pair<Format, std::string_view> lacking[] = {
      {hd(PixelFormat::yuv422p10), "convert yuv422p10le to pgroup_422_10"},
      {video([](VideoFormat& format) { format.stride_bytes[0] = 8192; }), "padding"},
      {video([](VideoFormat& format) { format.color.primaries = Primaries::dci_p3; }), "primaries"},
      {video([](VideoFormat& format) { format.scan = Scan::bottom_field_first; }),
       "up by one line"},
      {AudioFormat{.sample_format = SampleFormat::f32, .planar = true}, "convert planar f32"},
      {AudioFormat{.sample_rate = 44100}, "resample 44100 Hz"},
      {AudioFormat{.channels = 3}, "3 channels"},
      {AudioFormat{.channels = 8, .channel_order = "SMPTE2110.(51,ST)"}, "(51,ST)"},
  };
  for (const auto& [format, words] : lacking) {
    EXPECT_TRUE(fails_with(to_config({format}), Errc::unsupported, words));
    EXPECT_TRUE(to_config({must(nearest_format(format))})) << words;
  }
  EXPECT_TRUE(fails_with(nearest_format(AudioFormat{.channels = 25}), Errc::unsupported, "split"));
  EXPECT_TRUE(fails_with(nearest_format(RawFormat{}), Errc::unsupported, "cdi.uri"));
  EXPECT_TRUE(fails_with(to_config({AudioFormat{}, "a; b"}), Errc::unsupported, "three letters"));
}

TEST(CdiProfile, OffersThePixelGroupThatLosesTheLeast) {
  using enum PixelFormat;
  const std::pair<PixelFormat, PixelFormat> nearest[] = {
      {yuv410p, pgroup_422_8},         {yuv420p, pgroup_422_8},
      {v210, pgroup_422_10},           {p010, pgroup_422_10},
      {yuv444p16, pgroup_444_12},      {nv24, pgroup_444_8},
      {gbrp10, pgroup_rgb_10},         {bgr0, pgroup_rgb_8},
      {rgba64be, pgroup_rgb_12_alpha}, {yuva422p10, pgroup_422_10_alpha},
      {pgroup_444_12, pgroup_444_12},  {gbrapf32, pgroup_rgb_12_alpha}};
  for (const auto& [from, to] : nearest) {
    EXPECT_EQ(must(nearest_format(hd(from))), Format(hd(to))) << to_string(from);
  }
}

TEST(CdiProfile, ReadsDamagedConfigsAsValidFormatsOrNotAtAll) {
  std::mt19937 random(3);
  for (const CapturedConfig& row : captured_configs()) {
    for (int count = 0; count < 200; ++count) {
      Config config = row.config;
      config.data[random() % config.data.size()] = "09=; x/+:\0\xff"[random() % 11];
      const Result<Baseline> baseline = to_baseline(config);
      ASSERT_TRUE(!baseline || validate(baseline->format)) << config.data;
    }
  }
}

TEST(CdiProfile, CarriesUserDataInTheFirstEightBytesOfMetadata) {
  const Metadata plain = to_metadata({.user_data = 0x0102});
  ASSERT_EQ(plain.bytes().size(), 8U);
  EXPECT_EQ(plain.bytes()[0], std::byte{2});
  EXPECT_EQ(to_payload_info(plain.bytes().first(1)), PayloadInfo{.user_data = 2});
  const PayloadInfo bare{.user_data = UINT64_MAX, .without_config = true};
  EXPECT_EQ(to_payload_info(to_metadata(bare).bytes()), bare);
  EXPECT_FALSE(to_payload_info(test::ByteVector(20, std::byte{1})).without_config);
}

}  // namespace
}  // namespace framewire::cdi
