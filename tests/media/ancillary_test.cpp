#include "framewire/ancillary.hpp"

#include <cstdlib>

#include "framewire/riff.hpp"
#include "framewire/timecode.hpp"
#include "media/random.hpp"
#include "support/results.hpp"

namespace framewire::test::media {
namespace {

Bytes payload_of(const AncillaryData& data) {
  Bytes payload(packed_bytes(data), std::byte{0xee});
  EXPECT_EQ(must(pack_ancillary(data, payload)), payload.size());
  return payload;
}

AncillaryPacket random_packet(Random& random, std::size_t words) {
  AncillaryPacket packet{
      .id = {static_cast<std::uint8_t>(random.next()), static_cast<std::uint8_t>(random.next())},
      .words = std::vector<std::uint16_t>(words),
      .line = static_cast<std::uint16_t>(random.between(0, 0x7ff)),
      .horizontal_offset = static_cast<std::uint16_t>(random.between(0, 0xfff)),
      .color_difference = random.one_in(2),
      .has_stream = random.one_in(2),
      .stream = static_cast<std::uint8_t>(random.between(0, 127))};
  for (std::uint16_t& word : packet.words)
    word = static_cast<std::uint16_t>(random.between(0, 1023));
  return packet;
}

TEST(Ancillary, PacksTheBitsWorkedOutFromTheStandard) {
  // The words are 161 102 101 203, and their checksum 167.
  const AncillaryData data{
      AncillaryField::second,
      {{.id = kCea608Packet, .words = {with_parity(3)}, .line = 9, .horizontal_offset = 0}}};
  EXPECT_EQ(payload_of(data),
            bytes_of({0, 1, 0xc0, 0, 0, 0x90, 0, 0, 0x58, 0x50, 0x24, 0x06, 0x03, 0x59, 0xc0, 0}));
}

TEST(Ancillary, KeepsAllTenBitsAtEveryLength) {
  Random random(1);
  AncillaryData data{.field = AncillaryField::first};
  for (std::size_t words = 0; words <= 255; ++words) {
    data.packets.push_back(random_packet(random, words));
  }
  const AncillaryData parsed = parse_ancillary(payload_of(data));
  EXPECT_EQ(parsed.field, data.field);
  EXPECT_TRUE(parsed.packets == data.packets);
  EXPECT_TRUE(parsed.damage.empty());
}

TEST(Ancillary, AFlippedBitCostsOnlyItsOwnPacket) {
  Random random(2);
  const AncillaryData data{
      .packets = {random_packet(random, 5), random_packet(random, 20), random_packet(random, 7)}};
  constexpr std::size_t kStart = 4 + 16;
  for (std::size_t bit = 32; bit < 32 + 10 * (3 + 20 + 1); ++bit) {
    const std::size_t word = (bit - 32) / 10;
    const bool outside_checksum = word >= 3 && word < 23 && (bit - 32) % 10 == 0;
    if (outside_checksum) continue;
    Bytes payload = payload_of(data);
    payload[kStart + bit / 8] ^= std::byte{0x80} >> bit % 8;
    const AncillaryData parsed = parse_ancillary(payload);
    ASSERT_TRUE(parsed.packets == (std::vector{data.packets[0], data.packets[2]})) << bit;
    ASSERT_EQ(parsed.damage.size(), 1U) << bit;
    EXPECT_EQ(parsed.damage[0].offset_bytes, kStart);
    EXPECT_EQ(parsed.damage[0].fault, word < 3 ? AncillaryFault::parity : AncillaryFault::checksum);
  }
}

TEST(Ancillary, APayloadCutAnywhereIsReportedAndKeepsItsWholePackets) {
  Random random(3);
  const Bytes payload =
      payload_of({.packets = {random_packet(random, 5), random_packet(random, 9)}});
  for (std::size_t size = 0; size < payload.size(); ++size) {
    const AncillaryData parsed = parse_ancillary(Bytes(payload.data(), payload.data() + size));
    EXPECT_EQ(parsed.packets.size(), size >= 20 ? 1U : 0U);
    ASSERT_FALSE(parsed.damage.empty()) << size;
    EXPECT_EQ(parsed.damage[0].fault,
              size == 4 || size == 20 ? AncillaryFault::count : AncillaryFault::truncated);
  }
}

TEST(Ancillary, NoiseIsReportedAsDamage) {
  Random random(4);
  for (int round = 0; round < 2000; ++round) {
    ASSERT_FALSE(parse_ancillary(random.bytes(random.between(0, 700))).damage.empty());
  }
}

TEST(Ancillary, RefusesToPackWhatDoesNotFit) {
  Bytes room(400);
  const auto refused = [&](const AncillaryPacket& packet, std::string_view words) {
    return fails_with(pack_ancillary({.packets = {packet}}, room), Errc::invalid_argument, words);
  };
  EXPECT_TRUE(refused({.words = {1024}}, "user word is 1024"));
  EXPECT_TRUE(refused({.words = std::vector<std::uint16_t>(256)}, "word count is 256"));
  EXPECT_TRUE(refused({.line = 2048}, "line is 2048"));
  room.resize(15);
  EXPECT_TRUE(refused({}, "takes 16 bytes"));
}

TEST(Ancillary, PacketsAreNamedByTheirIdentifiers) {
  EXPECT_EQ(to_string(AncillaryId{0x41, 0x07}), "SCTE-104 messages");
  EXPECT_EQ(to_string(AncillaryId{0x41, 0x05}), "AFD and bar data");
  EXPECT_EQ(to_string(AncillaryId{0x43, 0x02}), "OP-47 teletext");
  EXPECT_EQ(to_string(AncillaryId{0x07, 0x41}), "unknown");
}

// The first 600 payloads of ST2110-40-Closed_Captions.cap in NEOAdvancedTechnology/ST2110_pcap_zoo,
// whose licence keeps them out of this repository.
TEST(Ancillary, RealCaptionsParseAndRepackToTheSameBytes) {
  const char* const path = std::getenv("FRAMEWIRE_CAPTIONS");
  if (path == nullptr) GTEST_SKIP() << "FRAMEWIRE_CAPTIONS does not name the captions sample";
  RiffReader reader = must(RiffReader::open(path));
  int payloads = 0;
  for (; const auto payload = must(reader.next()); ++payloads) {
    const AncillaryData data = parse_ancillary(*payload);
    ASSERT_TRUE(data.damage.empty());
    ASSERT_EQ(data.packets.size(), 1U);
    const AncillaryPacket& packet = data.packets[0];
    ASSERT_EQ(to_string(packet.id), "CEA-708 captions");
    ASSERT_EQ(packet.words.size(), 43U);
    ASSERT_EQ(packet.words[0], with_parity(0x96));
    ASSERT_EQ(packet.words[1], with_parity(0x69));
    ASSERT_EQ(payload_of(data), Bytes(payload->begin(), payload->end()));
  }
  EXPECT_EQ(payloads, 600);
}

TEST(Timecode, DropFrameSkipsLabelsExceptEveryTenthMinute) {
  const auto label = [](std::uint32_t per_1001, std::int64_t frame) {
    return to_string(must(timecode_at({per_1001, 1001}, frame, true)));
  };
  EXPECT_EQ(label(30000, 1799), "00:00:59;29");
  EXPECT_EQ(label(30000, 1800), "00:01:00;02");
  EXPECT_EQ(label(30000, 17982), "00:10:00;00");
  EXPECT_EQ(label(30000, 107892), "01:00:00;00");
  EXPECT_EQ(label(60000, 3600), "00:01:00;04");
  EXPECT_EQ(label(60000, -1), "23:59:59;59");
}

TEST(Timecode, APacketHoldsTheNibblesOfTheStandard) {
  const AncillaryPacket packet =
      must(timecode_packet({50, 1}, {12, 34, 56, 47, false, 0xa000000b}));
  std::vector<std::uint16_t> expected;
  for (const int value :
       {0x30, 0xb8, 0x20, 0, 0x60, 0, 0x50, 0, 0x40, 0, 0x30, 0, 0x20, 0, 0x90, 0xa0}) {
    expected.push_back(with_parity(static_cast<std::uint8_t>(value)));
  }
  EXPECT_EQ(packet.words, expected);
}

TEST(Timecode, SurvivesAPacketAndCountsBackToItsFrame) {
  Random random(5);
  for (const Rational rate :
       {Rational{24000, 1001}, {25, 1}, {30000, 1001}, {50, 1}, {60000, 1001}}) {
    for (int round = 0; round < 2000; ++round) {
      const std::int64_t frame = random.between(0, 2'000'000);
      const bool drop = rate.numerator % 30000 == 0 && random.one_in(2);
      Timecode code = must(timecode_at(rate, frame, drop));
      code.user_bits = random.between(0, UINT32_MAX);
      ASSERT_EQ(must(read_timecode(rate, must(timecode_packet(rate, code)))), code);
      ASSERT_EQ(must(frame_of(rate, code)), frame);
    }
  }
}

TEST(Timecode, RefusesLabelsThatDoNotExist) {
  const auto invalid = Errc::invalid_argument;
  EXPECT_TRUE(fails_with(frame_of({30000, 1001}, {0, 1, 0, 1, true}), invalid, "00:01:00;01"));
  EXPECT_TRUE(fails_with(timecode_packet({25, 1}, {0, 0, 0, 25}), invalid, "at 25"));
  EXPECT_TRUE(fails_with(timecode_at({25, 1}, 0, true), invalid, "drop-frame"));
  EXPECT_TRUE(fails_with(timecode_at({120, 1}, 0), Errc::unsupported, "120"));
  EXPECT_TRUE(fails_with(read_timecode({25, 1}, {.id = kAfdPacket}), Errc::malformed, "0x41"));
  AncillaryPacket packet = must(timecode_packet({25, 1}, {}));
  packet.words[4] = with_parity(0xa0);
  EXPECT_TRUE(fails_with(read_timecode({25, 1}, packet), Errc::malformed, "no timecode"));
}

}  // namespace
}  // namespace framewire::test::media
