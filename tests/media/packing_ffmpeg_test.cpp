#include <algorithm>

#include "media/ffmpeg_codec.hpp"
#include "media/pictures.hpp"

namespace framewire::test::media {
namespace {

void expect_equal_to_encoder(const char* encoder_name, PixelFormat pixels) {
  Random random(1);
  for (const std::uint32_t width : {1920U, 1280U, 1918U, 1282U, 722U, 54U, 14U, 2U}) {
    const VideoFormat format{.width = width, .height = 9, .pixel_format = pixels};
    Bytes picture = random_picture(random, format);
    FfmpegEncoder encoder(encoder_name, planar_of(format), picture.data());
    const Segment theirs = encoder.encode();
    EXPECT_TRUE(std::ranges::equal(packed_from(picture, format), theirs)) << width;
  }
}

TEST(PackingAgainstFfmpeg, PixelGroupsEqualItsBitpackedEncoder) {
  expect_equal_to_encoder("bitpacked", PixelFormat::pgroup_422_10);
}

TEST(PackingAgainstFfmpeg, V210EqualsItsV210Encoder) {
  expect_equal_to_encoder("v210", PixelFormat::v210);
}

TEST(PackingAgainstFfmpeg, UnpackingEqualsItsDecoders) {
  Random random(2);
  for (const auto& [name, pixels] :
       {std::pair{"bitpacked", PixelFormat::pgroup_422_10}, std::pair{"v210", PixelFormat::v210}}) {
    for (const std::uint32_t width : {1920U, 1280U, 1918U}) {
      const VideoFormat format{.width = width, .height = 9, .pixel_format = pixels};
      const Bytes frame = random.bytes(format.frame_bytes());
      FfmpegDecoder decoder(name, format, frame);
      const AVFrame& decoded = decoder.decode();
      Bytes theirs(planar_of(format).frame_bytes());
      av_image_copy_to_buffer(reinterpret_cast<std::uint8_t*>(theirs.data()),
                              static_cast<int>(theirs.size()), decoded.data, decoded.linesize,
                              AV_PIX_FMT_YUV422P10LE, decoded.width, decoded.height, 1);
      EXPECT_TRUE(unpacked_from(frame, format) == theirs) << name << ' ' << width;
    }
  }
}

TEST(FormatsAgainstFfmpeg, SharedNamesHaveItsPlaneSizes) {
  for (const PixelFormat pixels : pixel_formats()) {
    const std::string name(to_string(pixels));
    if (name.starts_with("pgroup") || pixels == PixelFormat::v210) continue;
    const AVPixelFormat theirs = av_get_pix_fmt(name.c_str());
    ASSERT_STREQ(av_get_pix_fmt_name(theirs), name.c_str());
    const FrameLayout layout =
        VideoFormat{.width = 37, .height = 11, .pixel_format = pixels}.layout();
    EXPECT_EQ(layout.frame_bytes, av_image_get_buffer_size(theirs, 37, 11, 1)) << name;
    for (std::size_t plane = 0; plane < layout.plane_count; ++plane) {
      EXPECT_EQ(layout.planes[plane].row_bytes,
                av_image_get_linesize(theirs, 37, static_cast<int>(plane)))
          << name;
    }
  }
}

}  // namespace
}  // namespace framewire::test::media
