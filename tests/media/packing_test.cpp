#include <hwy/targets.h>

#include <set>

#include "media/line_ranges.hpp"
#include "media/pictures.hpp"

namespace framewire::test::media {
namespace {

VideoFormat named(std::string_view text) { return must(VideoFormat::parse(text)); }

Bytes words_of(std::initializer_list<int> samples) {
  Bytes bytes;
  for (const int sample : samples) {
    bytes.push_back(static_cast<std::byte>(sample));
    bytes.push_back(static_cast<std::byte>(sample >> 8));
  }
  return bytes;
}

void expect_both_ways(std::string_view format, const Bytes& picture, const Bytes& frame) {
  EXPECT_EQ(packed_from(picture, named(format)), frame) << format;
  EXPECT_EQ(unpacked_from(frame, named(format)), picture) << format;
}

/// A small frame of any packed format, scan, width and stride.
VideoFormat random_packed_format(Random& random) {
  VideoFormat format{.width = random.between(1, random.one_in(20) ? 4000 : 150),
                     .height = random.between(1, 7),
                     .scan = static_cast<Scan>(random.between(0, 3))};
  do {
    format.pixel_format = pixel_formats()[random.between(0, pixel_formats().size() - 1)];
  } while (!planar_form(format.pixel_format));
  if (random.one_in(2)) {
    const std::uint64_t row_bytes = format.layout().planes[0].row_bytes;
    format.stride_bytes[0] = random.between(row_bytes, row_bytes + 9);
  }
  return format;
}

/// Makes Highway choose one target while it lives.
struct ForcedTarget {
  explicit ForcedTarget(std::int64_t target) { hwy::SetSupportedTargetsForTest(target); }
  ~ForcedTarget() { hwy::SetSupportedTargetsForTest(0); }
};

constexpr std::int64_t kScalarTargets = HWY_SCALAR | HWY_EMU128;

// Planes are Y, Cb, Cr or G, B, R; the groups hold Cb Y Cr Y, Cb Y Cr or R G B.
TEST(Packing, MatchesGroupsWorkedOutFromTheStandard) {
  expect_both_ways("2x1p pgroup_422_8", bytes_of({1, 2, 3, 4}), bytes_of({3, 1, 4, 2}));
  expect_both_ways("2x1p uyvy422", bytes_of({1, 2, 3, 4}), bytes_of({3, 1, 4, 2}));
  expect_both_ways("2x1p pgroup_422_10", words_of({0x040, 0x3ac, 0x200, 0x200}),
                   bytes_of({0x80, 0x04, 0x08, 0x03, 0xac}));
  expect_both_ways("2x1p pgroup_422_12", words_of({0x123, 0x456, 0x789, 0xabc}),
                   bytes_of({0x78, 0x91, 0x23, 0xab, 0xc4, 0x56}));
  expect_both_ways("1x1p pgroup_444_8", bytes_of({1, 2, 3}), bytes_of({2, 1, 3}));
  expect_both_ways("1x1p pgroup_rgb_8", bytes_of({1, 2, 3}), bytes_of({3, 1, 2}));
  expect_both_ways("4x1p pgroup_444_10", words_of({0x3ff, 0, 0, 0, 0, 1, 0, 0, 0, 0, 0, 0x201}),
                   bytes_of({0, 0x3f, 0xf0, 0, 0x01, 0, 0, 0, 0, 0, 0, 0, 0, 0x02, 0x01}));
  expect_both_ways("4x1p pgroup_rgb_10", words_of({0x3ff, 0, 0, 0, 0, 0, 0, 0x201, 0, 1, 0, 0}),
                   bytes_of({0, 0x3f, 0xf0, 0, 0x01, 0, 0, 0, 0, 0, 0, 0, 0, 0x02, 0x01}));
  const Bytes two_pixels = words_of({0x123, 0x456, 0x789, 0xabc, 0xdef, 0x012});
  expect_both_ways("2x1p pgroup_444_12", two_pixels,
                   bytes_of({0x78, 0x91, 0x23, 0xde, 0xfa, 0xbc, 0x45, 0x60, 0x12}));
  expect_both_ways("2x1p pgroup_rgb_12", two_pixels,
                   bytes_of({0xde, 0xf1, 0x23, 0x78, 0x90, 0x12, 0x45, 0x6a, 0xbc}));
}

TEST(Packing, FillsOutTheLastGroupWithZeros) {
  expect_both_ways("1x1p pgroup_422_10_alpha", words_of({0x3ff, 0x3ff, 0x3ff, 0x3ff}),
                   bytes_of({0xff, 0xff, 0xff, 0xfc, 0, 0xff, 0xc0, 0, 0, 0}));
}

TEST(Packing, PixelGroupsHoldFieldAfterFieldAndThenAlpha) {
  const Bytes picture = bytes_of({10, 11, 12, 20, 21, 22, 30, 31, 32, 40, 41, 42});
  expect_both_ways("1x3i50 pgroup_444_8_alpha", picture,
                   bytes_of({20, 10, 30, 22, 12, 32, 21, 11, 31, 40, 42, 41}));
  expect_both_ways("1x3i50 pgroup_444_8_alpha bff", picture,
                   bytes_of({21, 11, 31, 20, 10, 30, 22, 12, 32, 41, 40, 42}));
}

TEST(Packing, UyvyAndV210KeepTheirFieldsWoven) {
  Random random(1);
  for (const std::string pixels : {"uyvy422", "v210"}) {
    const VideoFormat interlaced = named("12x4i50 " + pixels);
    const Bytes picture = random_picture(random, interlaced);
    EXPECT_EQ(packed_from(picture, interlaced), packed_from(picture, named("12x4p25 " + pixels)));
  }
}

TEST(Packing, EveryLayoutSurvivesTheRoundTrip) {
  Random random(2);
  for (int round = 0; round < 1000; ++round) {
    const VideoFormat format = random_packed_format(random);
    Bytes picture = random_picture(random, format);
    if (format.pixel_format == PixelFormat::v210) {
      picture = unpacked_from(packed_from(picture, format), format);
    }
    ASSERT_EQ(unpacked_from(packed_from(picture, format), format), picture) << to_string(format);
  }
}

// The input is noise in all 16 bits, and rows are followed by padding that must stay as it is.
TEST(Packing, EveryVectorTargetEqualsTheScalarReference) {
  std::set<std::string_view> tested;
  for (const std::int64_t target : {HWY_AVX2, HWY_SSE4, HWY_NEON}) {
    if ((hwy::SupportedTargets() & target) == 0) continue;
    Random random(3);
    for (int round = 0; round < 1500; ++round) {
      const VideoFormat format = random_packed_format(random);
      VideoFormat planar = planar_of(format);
      for (std::size_t plane = 0; plane < 3; ++plane) {
        planar.stride_bytes[plane] = 2 * format.width + random.between(0, 5);
      }
      const Bytes picture = random.bytes(planar.frame_bytes());
      const Bytes frame = random.bytes(format.frame_bytes());
      const auto convert_with = [&](std::int64_t targets) {
        const ForcedTarget forced(targets);
        tested.insert(packing_instructions());
        std::pair results{frame, picture};
        must(pack_pixels(planes_of(planar, picture.data()), format, results.first));
        must(unpack_pixels(frame, format, planes_of(planar, results.second.data())));
        return results;
      };
      ASSERT_TRUE(convert_with(target) == convert_with(kScalarTargets))
          << to_string(format) << " with " << hwy::TargetName(target);
    }
  }
  if (tested.size() < 2) GTEST_SKIP() << "this build runs only one instruction set here";
  EXPECT_TRUE(tested.contains(packing_instructions()));
}

TEST(Packing, RangesOfLinesAddUpToTheFrameAndTouchNothingElse) {
  Random random(4);
  for (int round = 0; round < 300; ++round) {
    const VideoFormat format = random_packed_format(random);
    const Bytes picture = random_picture(random, format);
    const Bytes whole = packed_from(picture, format);
    const std::uint32_t cut = random.between(0, format.height);
    Bytes frame(whole.size(), std::byte{0xee});
    Bytes expected = frame;
    Bytes back(picture.size());
    for (const Lines lines : {Lines{.end = cut}, Lines{.first = cut}}) {
      must(pack_pixels(planes_of(planar_of(format), picture.data()), format, frame, lines));
      for (const auto [offset, bytes] : detail::line_ranges(format, lines.first, lines.end)) {
        std::copy_n(whole.data() + offset, bytes, expected.data() + offset);
      }
      ASSERT_EQ(frame, expected) << to_string(format);
      must(unpack_pixels(frame, format, planes_of(planar_of(format), back.data()), lines));
    }
    ASSERT_EQ(back, unpacked_from(whole, format)) << to_string(format);
  }
}

TEST(Packing, UnpacksAListThatIsCutAnywhere) {
  Random random(5);
  for (int round = 0; round < 300; ++round) {
    const VideoFormat format = random_packed_format(random);
    const Bytes frame = random.bytes(format.frame_bytes());
    std::vector<Bytes> pieces;
    for (std::size_t done = 0; done < frame.size(); done += pieces.back().size()) {
      const std::size_t most = std::min<std::size_t>(frame.size() - done, round % 2 ? 9 : 9000);
      pieces.emplace_back(&frame[done], &frame[done] + random.between(0, most));
    }
    const std::vector<Segment> list(pieces.begin(), pieces.end());
    Bytes picture(planar_of(format).frame_bytes());
    must(unpack_pixels(list, format, planes_of(planar_of(format), picture.data())));
    ASSERT_EQ(picture, unpacked_from(frame, format)) << to_string(format);
  }
}

TEST(Packing, ANegativeStrideTurnsThePictureOver) {
  const Bytes picture = bytes_of({1, 2, 3, 4, 5, 6});
  const ConstPlanes flipped{
      PixelFormat::yuv444p, {&picture[1], &picture[3], &picture[5]}, {-1, -1, -1}};
  Bytes frame(6);
  must(pack_pixels(flipped, named("1x2p pgroup_444_8"), frame));
  EXPECT_EQ(frame, bytes_of({4, 2, 6, 3, 1, 5}));
}

TEST(Packing, PlanarFormatsFindTheirPixelGroups) {
  EXPECT_EQ(pixel_group_form(PixelFormat::yuv422p10), PixelFormat::pgroup_422_10);
  EXPECT_EQ(pixel_group_form(PixelFormat::yuv422p), PixelFormat::pgroup_422_8);
  EXPECT_EQ(pixel_group_form(PixelFormat::gbrap12), PixelFormat::pgroup_rgb_12_alpha);
  EXPECT_EQ(pixel_group_form(PixelFormat::yuv420p), std::nullopt);
}

TEST(Packing, RefusesAWrongCall) {
  const VideoFormat format = named("4x2p pgroup_422_10");
  const Bytes picture(32);
  Bytes frame(20);
  const ConstPlanes good = planes_of(planar_of(format), picture.data());
  const auto refused = [&](const Result<void>& result, std::string_view words) {
    return fails_with(result, Errc::invalid_argument, words);
  };
  EXPECT_TRUE(refused(pack_pixels(good, format, std::span(frame).first(19)), "only 19"));
  EXPECT_TRUE(refused(pack_pixels(good, format, frame, {.first = 3}), "height of 2"));
  EXPECT_TRUE(refused(pack_pixels(good, named("4x2p uyvy422"), frame), "not yuv422p10le"));
  EXPECT_TRUE(fails_with(pack_pixels(good, named("4x2p nv12"), frame), Errc::unsupported, "nv12"));
  ConstPlanes bad = good;
  bad.stride_bytes[1] = 3;
  EXPECT_TRUE(refused(pack_pixels(bad, format, frame), "a row takes 4"));
  bad.data[0] = nullptr;
  EXPECT_TRUE(refused(pack_pixels(bad, format, frame), "null"));
}

}  // namespace
}  // namespace framewire::test::media
