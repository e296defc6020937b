#include "framewire/audio.hpp"

#include <cmath>

#include "media/random.hpp"
#include "support/results.hpp"

namespace framewire::test::media {
namespace {

AudioFormat mono(SampleFormat samples) { return {.channels = 1, .sample_format = samples}; }

Bytes converted(std::span<const std::byte> source, const AudioFormat& from, const AudioFormat& to,
                std::uint32_t first_channel = 0) {
  Bytes target(source.size() * 8);
  target.resize(must(convert_audio(source, from, target, to, first_channel)));
  return target;
}

Bytes to_s24be(SampleFormat samples, std::span<const std::byte> source) {
  return converted(source, mono(samples), mono(SampleFormat::s24be));
}

TEST(AudioConversion, IntegersKeepTheirLevel) {
  using enum SampleFormat;
  EXPECT_EQ(to_s24be(u8, bytes_of({0x80, 0x01})), bytes_of({0, 0, 0, 0x81, 0, 0}));
  EXPECT_EQ(to_s24be(s16, bytes_of({0x34, 0x92})), bytes_of({0x92, 0x34, 0}));
  EXPECT_EQ(to_s24be(s16be, bytes_of({0x92, 0x34})), bytes_of({0x92, 0x34, 0}));
  EXPECT_EQ(to_s24be(s24, bytes_of({0x56, 0x34, 0x92})), bytes_of({0x92, 0x34, 0x56}));
  EXPECT_EQ(to_s24be(s64, bytes_of({0, 0, 0, 0, 0, 3, 2, 1})), bytes_of({1, 2, 3}));
}

TEST(AudioConversion, NarrowingRoundsAndClips) {
  EXPECT_EQ(to_s24be(SampleFormat::s32, bytes_of({0x81, 1, 0, 0, 0xff, 0xff, 0xff, 0x7f})),
            bytes_of({0, 0, 2, 0x7f, 0xff, 0xff}));
  const std::vector<float> floats{0.5F, 1, -INFINITY, NAN};
  EXPECT_EQ(to_s24be(SampleFormat::f32, std::as_bytes(std::span(floats))),
            bytes_of({0x40, 0, 0, 0x7f, 0xff, 0xff, 0x80, 0, 0, 0, 0, 0}));
}

TEST(AudioConversion, TwentyFourBitsSurviveEveryWiderFormat) {
  using enum SampleFormat;
  const AudioFormat wire{.channels = 6};
  const Bytes source = Random(1).bytes(801 * wire.sample_frame_bytes());
  for (const SampleFormat samples : {s24, s24be, s32, s64, f32, f64}) {
    for (const bool planar : {false, true}) {
      const AudioFormat wide{.channels = 6, .sample_format = samples, .planar = planar};
      EXPECT_EQ(converted(converted(source, wire, wide), wide, wire), source) << to_string(samples);
    }
  }
}

TEST(AudioConversion, TakesAGroupOfChannelsAndLaysThemOut) {
  const AudioFormat three{.channels = 3, .sample_format = SampleFormat::u8};
  const AudioFormat two{.channels = 2, .sample_format = SampleFormat::u8, .planar = true};
  EXPECT_EQ(converted(bytes_of({1, 2, 3, 4, 5, 6}), three, two, 1), bytes_of({2, 5, 3, 6}));
}

TEST(AudioConversion, RefusesAWrongCall) {
  Bytes small(6);
  const auto invalid = Errc::invalid_argument;
  EXPECT_TRUE(fails_with(convert_audio(Bytes(7), {}, small, {}), invalid, "multiple of 6"));
  EXPECT_TRUE(fails_with(convert_audio(Bytes(12), {}, small, {}), invalid, "takes 12 bytes"));
  EXPECT_TRUE(fails_with(convert_audio(Bytes(6), {}, small, {}, 1), invalid, "not among 2"));
  EXPECT_TRUE(fails_with(convert_audio(Bytes(6), {.channels = 0}, small, {}), invalid, "is 0"));
  EXPECT_TRUE(fails_with(convert_audio(Bytes(6), {44100}, small, {}), Errc::unsupported, "44100"));
}

Result<std::vector<ChannelGroup>> groups_of(std::uint32_t channels, const std::string& order) {
  return channel_groups({.channels = channels, .channel_order = order});
}

TEST(ChannelGroups, CoverEveryChannel) {
  const auto groups = must(groups_of(11, "smpte2110.(51, ltrt)"));
  EXPECT_EQ(groups, (std::vector<ChannelGroup>{{"51", 0, 6}, {"LtRt", 6, 2}, {"U03", 8, 3}}));
  EXPECT_EQ(channel_order(groups), "SMPTE2110.(51,LtRt,U03)");
  EXPECT_EQ(must(groups_of(11, channel_order(groups))), groups);
}

TEST(ChannelGroups, AnFfmpegLayoutIsAGroupOnlyInTheSameOrder) {
  EXPECT_EQ(channel_order(must(groups_of(6, "5.1(side)"))), "SMPTE2110.(51)");
  EXPECT_EQ(channel_order(must(groups_of(8, "7.1"))), "SMPTE2110.(U08)");
  EXPECT_EQ(channel_order(must(groups_of(2, ""))), "SMPTE2110.(U02)");
}

TEST(ChannelGroups, ErrorsNameTheCause) {
  const auto invalid = Errc::invalid_argument;
  EXPECT_TRUE(fails_with(groups_of(2, "SMPTE2110.(51)"), invalid, "6 channels of 2"));
  EXPECT_TRUE(fails_with(groups_of(2, "SMPTE2110.(U00)"), invalid, "\"U00\" is not"));
  EXPECT_TRUE(fails_with(groups_of(2, "SMPTE2110.(ST"), invalid, "not like"));
}

}  // namespace
}  // namespace framewire::test::media
