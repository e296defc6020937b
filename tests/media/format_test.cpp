#include "framewire/format.hpp"

#include <map>

#include "media/line_ranges.hpp"
#include "media/random.hpp"
#include "support/results.hpp"

namespace framewire::test::media {
namespace {

VideoFormat video(std::string_view text) { return must(VideoFormat::parse(text)); }

Rational random_ratio(Random& random) {
  if (random.one_in(3)) return {random.between(0, 10) * 6000, 1001};
  const std::uint32_t most = random.one_in(2) ? 120 : UINT32_MAX;
  return {random.between(0, most), random.between(1, most)};
}

VideoFormat random_video(Random& random) {
  VideoFormat format{.width = random.between(1, kMaxFrameSide),
                     .height = random.between(1, random.one_in(2) ? 40 : kMaxFrameSide),
                     .rate = random_ratio(random),
                     .pixel_format = pixel_formats()[random.between(0, pixel_formats().size() - 1)],
                     .scan = static_cast<Scan>(random.between(0, 3)),
                     .color = {static_cast<Primaries>(random.between(0, 30)),
                               static_cast<Transfer>(random.between(0, 30)),
                               static_cast<Matrix>(random.between(0, 255)),
                               static_cast<Range>(random.between(0, 3)),
                               static_cast<ChromaSiting>(random.between(0, 6))},
                     .pixel_aspect = random_ratio(random)};
  const FrameLayout layout = format.layout();
  for (std::size_t plane = 0; plane < layout.plane_count; ++plane) {
    if (random.one_in(2)) continue;
    format.stride_bytes[plane] = random.between(layout.planes[plane].row_bytes, UINT32_MAX);
  }
  return format;
}

Format random_format(Random& random) {
  const std::uint64_t max_bytes = 4 + (random.next() >> 20);
  switch (random.between(0, 5)) {
    case 0: return RawFormat{max_bytes};
    case 1: return AncillaryFormat{random_ratio(random), max_bytes};
    case 2: return CompressedFormat{"video/jxsv;  Rate=é \"x\"", random_ratio(random), max_bytes};
    case 3:
      return AudioFormat{random.between(1, 384000),
                         random.between(1, 64),
                         static_cast<SampleFormat>(random.between(0, 8)),
                         random.one_in(2),
                         random.one_in(2) ? "" : "2 channels (FL+LFE) planar",
                         random.between(1, UINT32_MAX)};
    default: return random_video(random);
  }
}

TEST(FormatText, ReadsBroadcastNames) {
  EXPECT_EQ(video("1080p60"), (VideoFormat{1920, 1080, {60, 1}}));
  EXPECT_EQ(video("2160p59.94"), (VideoFormat{3840, 2160, {60000, 1001}}));
  EXPECT_EQ(video("1080i59.94").rate, (Rational{30000, 1001}));
  EXPECT_EQ(video("1080i50").scan, Scan::top_field_first);
  EXPECT_EQ(video("1080PsF23.98").rate, (Rational{24000, 1001}));
  EXPECT_EQ(video(" 64X36p12.5\tYUV420P10\r\n"),
            (VideoFormat{64, 36, {25, 2}, PixelFormat::yuv420p10}));
}

TEST(FormatText, IsStableBecauseItTravels) {
  for (const std::string_view text :
       {"1080p60 pgroup_422_10", "640x360p29.97 yuv420p", "64x64p gray16le par=0",
        "486i59.94 v210 bff range=narrow par=10/11",
        "2160p50 p010le primaries=bt2020 transfer=pq matrix=10 siting=top_left stride=0,8192",
        "audio 48000Hz 2ch s24be", "audio 44100Hz 6ch f32 planar max_samples=1024 order=5.1(side)",
        "ancillary", "ancillary rate=59.94 max_bytes=512", "raw max_bytes=100",
        "compressed rate=50 max_bytes=9 type=video/jxsv; width=1920"}) {
    EXPECT_EQ(to_string(must(parse_format(text))), text);
  }
}

TEST(FormatText, RoundTripsEveryValidFormat) {
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const Format format = random_format(random);
    ASSERT_TRUE(must(parse_format(to_string(format))) == format) << to_string(format);
  }
}

TEST(FormatText, MangledTextIsRefusedOrReadAsAValidFormat) {
  Random random(2);
  int accepted = 0;
  for (int round = 0; round < 20000; ++round) {
    std::string text = to_string(random_format(random));
    text[random.between(0, text.size() - 1)] = static_cast<char>(random.next());
    if (random.one_in(2)) text.resize(random.between(0, text.size()));
    const auto format = parse_format(text);
    if (!format) continue;
    ++accepted;
    ASSERT_TRUE(must(parse_format(to_string(*format))) == *format) << text;
  }
  EXPECT_GT(accepted, 100);
}

TEST(FormatText, ErrorsNameTheCause) {
  const std::vector<std::pair<std::string_view, std::string_view>> cases{
      {"", "starts like 1080p59.94"},
      {"999p50", "WIDTHx999"},
      {"0x10p50", "width is 0"},
      {"4294967295x4294967295p50 rgba64", "width is 4294967295"},
      {"4294967297x1p50", "too large"},
      {"1080p50/0", "not a rate"},
      {"1080p50 yuv\x1b", "\"yuv\\x1b\" is not a known pixel format"},
      {"1080p50 bff", "interlaced"},
      {"1080p50 stride=4799", "a row takes 4800"},
      {"1080p50 stride=4800,64", "no such plane"},
      {"1080p50 range=wide", "narrow, full"},
      {"audio 65ch", "channels is 65"},
      {"audio order=a\nb", "printable"},
      {"compressed max_bytes=1", "media_type"}};
  for (const auto& [text, words] : cases) {
    EXPECT_TRUE(fails_with(parse_format(text), Errc::invalid_argument, words));
  }
}

TEST(FormatSize, FramesHaveTheSizesOfTheStandards) {
  EXPECT_EQ(video("1080p60").frame_bytes(), 5'184'000U);
  EXPECT_EQ(video("2160p60").frame_bytes(), 20'736'000U);
  EXPECT_EQ(video("720p60 v210").frame_bytes(), 3456U * 720);
  EXPECT_EQ(video("5x1p pgroup_444_10_alpha").frame_bytes(), 30U + 10);
  EXPECT_EQ(video("65536x65536p gbrapf32").frame_bytes(), std::uint64_t{1} << 36);
}

TEST(FormatSize, AContradictingPayloadIsRefusedWithBothSizes) {
  const auto refused = [](const Format& format, std::uint64_t bytes, std::string_view words) {
    return fails_with(check_payload_size(format, bytes), Errc::invalid_argument, words);
  };
  EXPECT_TRUE(check_payload_size(video("1080p60"), 5'184'000));
  EXPECT_TRUE(refused(video("1080p60"), 17, "17 bytes"));
  EXPECT_TRUE(refused(video("1080p60"), 17, "exactly 5184000"));
  EXPECT_TRUE(check_payload_size(AudioFormat{}, 6));
  EXPECT_TRUE(refused(AudioFormat{}, 7, "multiple of 6"));
  EXPECT_TRUE(refused(AudioFormat{}, 0, "multiple of 6"));
  EXPECT_TRUE(check_payload_size(RawFormat{8}, 0));
  EXPECT_TRUE(refused(RawFormat{8}, 9, "at most 8"));
}

TEST(LineRanges, ASubsampledRowComesWithItsLastLine) {
  const VideoFormat format = video("4x3p yuv420p");
  EXPECT_EQ(detail::line_ranges(format, 0, 1).count, 1U);
  const detail::LineRanges second = detail::line_ranges(format, 1, 2);
  ASSERT_EQ(second.count, 3U);
  EXPECT_EQ(second.ranges[1], (detail::ByteRange{12, 2}));
}

TEST(LineRanges, ConsecutiveCallsTileTheFrame) {
  Random random(3);
  for (int round = 0; round < 500; ++round) {
    const VideoFormat format = random_video(random);
    std::map<std::uint64_t, std::uint64_t> pieces;
    for (std::uint32_t line = 0, end = 0; line < format.height; line = end) {
      end = random.between(line, format.height + 1);
      for (const detail::ByteRange range : detail::line_ranges(format, line, end)) {
        ASSERT_TRUE(range.bytes > 0 && pieces.emplace(range.offset, range.bytes).second);
      }
    }
    std::uint64_t covered = 0;
    for (const auto& [offset, bytes] : pieces) {
      ASSERT_EQ(offset, covered) << to_string(format);
      covered += bytes;
    }
    ASSERT_EQ(covered, format.frame_bytes()) << to_string(format);
  }
}

}  // namespace
}  // namespace framewire::test::media
