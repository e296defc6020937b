#include <gtest/gtest.h>

#include <algorithm>
#include <fstream>
#include <string>
#include <vector>

#include "cdi_avm_payloads_api.h"
#include "cdi_baseline_profile_02_00_api.h"

namespace framewire::test {
namespace {

const std::string video_uri = "https://cdi.elemental.com/specs/baseline-video";

CdiAvmConfig config_from(const std::string& uri, const std::string& text) {
  CdiAvmConfig config{};
  std::copy(uri.begin(), uri.end(), config.uri);
  std::copy(text.begin(), text.end(), config.data);
  config.data_size = static_cast<int>(text.size());
  return config;
}

TEST(CdiBaseline, ReadsAndRewritesEveryConfigThatTheSdkWrote) {
  std::ifstream table(FRAMEWIRE_CDI_VECTORS "/baseline_configs.tsv");
  std::string uri;
  std::string text;
  std::getline(table, text);
  int rows = 0;
  for (int bits = 0, size = 0; table >> uri >> bits >> size >> std::ws && std::getline(table, text);
       ++rows) {
    const CdiAvmConfig given = config_from(uri, text);
    CdiAvmBaselineConfig baseline{};
    CdiAvmConfig made{};
    int unit_bits = 0;
    ASSERT_EQ(CdiAvmParseBaselineConfiguration(&given, &baseline), kCdiStatusOk) << text;
    ASSERT_EQ(CdiAvmMakeBaselineConfiguration(&baseline, &made, &unit_bits), kCdiStatusOk) << text;
    EXPECT_EQ(made.uri, uri);
    EXPECT_EQ(std::string(made.data, made.data + made.data_size), text);
    EXPECT_EQ(unit_bits, bits) << text;
  }
  EXPECT_EQ(rows, 40);
}

TEST(CdiBaseline, PutsEachItemInItsField) {
  const auto config = config_from(
      video_uri,
      "cdi_profile_version=02.00; Sampling=rgb; depth=12; width=1280; height=720; news=1; "
      "exactframerate=30000/1001; colorimetry=ST2065-3; TCS=BT2100LINHLG; RANGE=FULL; PAR=4:3; "
      "partial_frame=200x100+20+10;");
  CdiAvmBaselineConfig baseline{};
  ASSERT_EQ(CdiAvmParseBaselineConfiguration(&config, &baseline), kCdiStatusOk);
  const CdiAvmVideoConfig& video = baseline.video_config;
  EXPECT_EQ(video.sampling, kCdiAvmVidRGB);
  EXPECT_EQ(video.depth, kCdiAvmVidBitDepth12);
  EXPECT_EQ(video.colorimetry, kCdiAvmVidColorimetryST2065_3);
  EXPECT_EQ(video.tcs, kCdiAvmVidTcsBT2100LINHLG);
  EXPECT_EQ(video.range, kCdiAvmVidRangeFull);
  EXPECT_EQ((std::vector<unsigned>{video.width, video.height, video.frame_rate_den, video.par_width,
                                   video.horizontal_size, video.vertical_size,
                                   video.start_horizontal_pos, video.start_vertical_pos}),
            (std::vector<unsigned>{1280, 720, 1001, 4, 200, 100, 20, 10}));
}

TEST(CdiBaseline, ReadsWhatEarlyReleasesWrote) {
  const auto config =
      config_from("HTTPS://cdi.elemental.com/specs/baseline-video",
                  "cdi_profile_version=01.00; sampling=RGB; depth=12; width=1280, "
                  "height=720; exactframerate=24; colorimetry=ST2065_3; TCS=ST428_1;");
  CdiAvmBaselineConfig baseline{};
  ASSERT_EQ(CdiAvmParseBaselineConfiguration(&config, &baseline), kCdiStatusOk);
  EXPECT_EQ(baseline.video_config.width, 1280);
  EXPECT_EQ(baseline.video_config.height, 720);
  EXPECT_EQ(baseline.video_config.colorimetry, kCdiAvmVidColorimetryST2065_3);
  EXPECT_EQ(baseline.video_config.tcs, kCdiAvmVidTcsST428_1);
}

TEST(CdiBaseline, RefusesWhatItCannotRead) {
  const auto status_of = [](const CdiAvmConfig& config) {
    CdiAvmBaselineConfig baseline{kCdiAvmAudio, {}};
    const CdiReturnStatus status = CdiAvmParseBaselineConfiguration(&config, &baseline);
    EXPECT_EQ(baseline.payload_type, kCdiAvmNotBaseline);
    return status;
  };
  EXPECT_EQ(status_of(config_from("other", "cdi_profile_version=01.00;")), kCdiStatusNonFatal);
  EXPECT_EQ(status_of(config_from(video_uri, "cdi_profile_version=03.00;")),
            kCdiStatusProfileNotSupported);
  for (const std::string item :
       {"width=65536;", "depth=9;", "PAR=1:2:3;", "height=;", "width=-1;", "width=1,280;"}) {
    EXPECT_EQ(status_of(config_from(video_uri, "cdi_profile_version=01.00; " + item)),
              kCdiStatusNonFatal)
        << item;
  }
  auto oversized = config_from(video_uri, "cdi_profile_version=01.00;");
  for (const int size : {-1, 1025}) {
    oversized.data_size = size;
    EXPECT_EQ(status_of(oversized), kCdiStatusNonFatal);
  }
}

/// A payload of three packets, with 0, 255 and 3 user words.
class CdiAncillary : public testing::Test {
 protected:
  struct Seen {
    CdiAvmAncillaryDataPacket packet;
    bool parity;
    bool checksum;
  };

  CdiReturnStatus pack(int& bytes) {
    std::size_t next = 0;
    auto produce = [&]() -> const CdiAvmAncillaryDataPacket* {
      if (next == counts.size()) return nullptr;
      scratch = {0, 0, true, 9, 77, true, 5, 0x61, static_cast<std::uint8_t>(next), counts[next],
                 {}};
      std::fill_n(scratch.user_data, counts[next++], 0xA7);
      return &scratch;
    };
    const auto call = [](void* context) { return (*static_cast<decltype(produce)*>(context))(); };
    return CdiAvmPacketizeAncillaryData(call, kCdiFieldKindInterlacedSecond, &produce,
                                        payload.data(), &bytes);
  }

  CdiReturnStatus unpack(int bytes) {
    CdiSglEntry second{&payload[7], bytes - 7, nullptr, nullptr};
    CdiSglEntry first{payload.data(), 7, nullptr, &second};
    const CdiSgList list{bytes, &first, &second, nullptr};
    const auto consume = [](void* context, CdiFieldKind field,
                            const CdiAvmAncillaryDataPacket* packet, bool parity, bool checksum) {
      EXPECT_EQ(field, kCdiFieldKindInterlacedSecond);
      static_cast<std::vector<Seen>*>(context)->push_back(
          {packet != nullptr ? *packet : CdiAvmAncillaryDataPacket{}, parity, checksum});
    };
    return CdiAvmUnpacketizeAncillaryData(&list, consume, &seen);
  }

  void SetUp() override { ASSERT_EQ(pack(size), kCdiStatusOk); }

  std::vector<std::uint8_t> counts{0, 255, 3};
  CdiAvmAncillaryDataPacket scratch{};
  std::string payload = std::string(1000, '\0');
  int size = 1000;
  std::vector<Seen> seen;
};

TEST_F(CdiAncillary, PacketsComeBackWithTheirPlaces) {
  EXPECT_EQ(size, 4 + 12 + 328 + 16);
  EXPECT_EQ(CdiAvmGetAncillaryDataPayloadSize(3, counts.data()), size);
  ASSERT_EQ(unpack(size), kCdiStatusOk);
  ASSERT_EQ(seen.size(), 4U);
  const CdiAvmAncillaryDataPacket& packet = seen[1].packet;
  EXPECT_EQ(
      (std::vector<std::int64_t>{packet.packet_offset, packet.packet_size, packet.line_number,
                                 packet.horizontal_offset, packet.source_stream_number, packet.did,
                                 packet.sdid, packet.data_count, packet.user_data[254]}),
      (std::vector<std::int64_t>{16, 328, 9, 77, 5, 0x61, 1, 255, 0xA7}));
}

TEST_F(CdiAncillary, ADamagedPacketIsMarkedAndItsNeighboursSurvive) {
  payload[100] ^= 0x10;
  ASSERT_EQ(unpack(size), kCdiStatusRxPayloadError);
  ASSERT_EQ(seen.size(), 4U);
  EXPECT_TRUE(!seen[0].checksum && seen[1].checksum && !seen[2].checksum && seen[3].checksum);
  EXPECT_EQ(seen[1].packet.sdid, 1);
  EXPECT_EQ(seen[2].packet.packet_offset, 344);
}

TEST_F(CdiAncillary, WrongSizesAreRefused) {
  for (int bytes = 8; bytes < size; ++bytes)
    EXPECT_EQ(unpack(bytes), kCdiStatusInvalidPayload) << bytes;
  EXPECT_TRUE(seen.empty());
  EXPECT_EQ(pack(--size), kCdiStatusBufferOverflow);
  EXPECT_EQ(size, 0);
}

}  // namespace
}  // namespace framewire::test
