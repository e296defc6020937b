#include "probe/cdi/data_packet.hpp"

#include <gtest/gtest.h>

#include "cdi/recording_sink.hpp"

namespace framewire::probe::cdi {
namespace {

using test::ByteVector;
using test::captured;

struct Series {
  std::string name;
  std::vector<std::size_t> data_bytes;  // Of each packet.
  std::size_t group_bytes = 1;
  std::optional<std::uint16_t> stream_id{};
  std::string_view uri_end{};

  [[nodiscard]] Protocol protocol() const { return name[6] == '1' ? Protocol::v1 : Protocol::v2; }
  [[nodiscard]] Packetizer packetizer() const {
    return {protocol(), {.packet_bytes = protocol() == Protocol::v1 ? 1458U : 8961U}};
  }
  [[nodiscard]] std::vector<ByteVector> messages() const {
    std::vector<ByteVector> all;
    all.reserve(data_bytes.size());
    for (std::size_t index = 0; index < data_bytes.size(); ++index) {
      all.push_back(captured(name + "_" + std::to_string(index)));
    }
    return all;
  }
  [[nodiscard]] ByteVector payload() const {
    ByteVector bytes;
    for (const ByteVector& message : messages()) {
      const Bytes data = decode_data(message, protocol()).value().data;
      bytes.insert(bytes.end(), data.begin(), data.end());
    }
    return bytes;
  }
};

std::vector<Series> all_series() {
  return {{"data_v2/raw", {8914, 8948, 2138}},
          {"data_v2/video", {7620, 8945, 3435}, 5, 1, "video"},
          {"data_v2/audio", {7620, 8946, 3432}, 6, 2, "audio"},
          {"data_v2/anc", {7624, 8948, 3112}, 4, 3, "ancillary-data"},
          {"data_v2/anc_single", {52}, 4, 3, "ancillary-data"},
          {"data_v1/raw", {1424, 1450, 1126}},
          {"data_v1/video", {130, 1450, 1450, 970}, 5, 1, "video"},
          {"data_v1/audio", {132, 1446, 1446, 972}, 6, 2, "audio"},
          {"data_v1/anc", {132, 1448, 1448, 972}, 4, 3, "ancillary-data"}};
}

std::vector<ByteVector> cut(Packetizer& packetizer, const PayloadHeader& header,
                            const std::vector<Bytes>& segments, std::size_t group_bytes = 1) {
  EXPECT_TRUE(packetizer.begin(header, segments, group_bytes));
  return test::messages_of(packetizer);
}

TEST(CdiDataPacket, DecodesEveryCapturedHeader) {
  for (const Series& series : all_series()) {
    SCOPED_TRACE(series.name);
    std::size_t offset = 0;
    std::uint16_t index = 0;
    for (const ByteVector& message : series.messages()) {
      const auto [header, data] = decode_data(message, series.protocol()).value();
      EXPECT_EQ(header.type, index == 0 ? PacketType::data : PacketType::data_with_offset);
      EXPECT_EQ(header.sequence, index);
      EXPECT_EQ(header.payload_number, 0);
      EXPECT_EQ(header.packet_id, series.protocol() == Protocol::v2 ? index : 0U);
      EXPECT_EQ(header.offset_bytes, offset);
      EXPECT_EQ(data.size(), series.data_bytes[index]);
      EXPECT_EQ(header.payload.total_bytes, index == 0 ? series.payload().size() : 0);
      EXPECT_EQ(header.payload.max_latency_us, index == 0 ? 100000U : 0U);
      offset += data.size();
      ++index;
    }
  }
}

TEST(CdiDataPacket, DecodesTimesAndUserData) {
  const ByteVector message = captured("data_v2/video_0");
  const PayloadHeader header = decode_data(message, Protocol::v2).value().header.payload;
  EXPECT_EQ(header.ptp_seconds, 0x6B2E42F4U);
  EXPECT_EQ(header.ptp_nanoseconds, 0x1E5B5031U);
  EXPECT_EQ(header.user_data, 0x10000U);
  EXPECT_EQ(header.sent_at_utc_us, 0x66372A2F2D789U);
}

TEST(CdiDataPacket, DecodesAndEncodesEveryCapturedConfig) {
  for (const Series& series : all_series()) {
    SCOPED_TRACE(series.name);
    const ByteVector first = series.messages().front();
    const Bytes bytes = decode_data(first, series.protocol()).value().header.payload.extra;
    ASSERT_EQ(bytes.size(), series.stream_id ? kMaxExtraBytes : 0);
    if (bytes.empty()) continue;
    const AvmExtra extra = decode_extra(bytes).value();
    EXPECT_EQ(extra.stream_id, series.stream_id);
    EXPECT_TRUE(extra.config.value().uri.ends_with(series.uri_end));
    EXPECT_TRUE(extra.config->data.starts_with("cdi_profile_version=01.00;"));
    std::array<std::byte, kMaxExtraBytes> buffer{};
    EXPECT_EQ(test::copy_of(encode(extra, buffer)), test::copy_of(bytes));
  }
}

TEST(CdiDataPacket, ReassemblesEveryCapturedPayloadFromItsLastPacketToItsFirst) {
  for (const Series& series : all_series()) {
    test::RecordingSink sink;
    Reassembler reassembler({.protocol = series.protocol()}, sink);
    std::vector<ByteVector> messages = series.messages();
    std::reverse(messages.begin(), messages.end());
    for (const ByteVector& message : messages) reassembler.on_message(message, {});
    EXPECT_EQ(sink.payloads, std::vector<ByteVector>{series.payload()}) << series.name;
  }
}

TEST(CdiPacketizer, CutsEveryCapturedPayloadAsTheSdkDid) {
  for (const Series& series : all_series()) {
    const std::vector<ByteVector> messages = series.messages();
    const PayloadHeader header = decode_data(messages[0], series.protocol()).value().header.payload;
    Packetizer packetizer = series.packetizer();
    EXPECT_EQ(cut(packetizer, header, {series.payload()}, series.group_bytes), messages)
        << series.name;
  }
}

TEST(CdiPacketizer, NumbersASecondPayloadWithoutAConfigAsTheSdkDid) {
  for (const Series& series : all_series()) {
    if (series.uri_end != "video") continue;
    const ByteVector first = series.messages().front();
    const ByteVector expected = captured(series.name + "_noconfig_0");
    const auto [header, data] = decode_data(expected, series.protocol()).value();
    EXPECT_EQ(decode_extra(header.payload.extra), AvmExtra{.stream_id = 1});
    ByteVector payload = test::copy_of(data);
    payload.resize(header.payload.total_bytes);

    Packetizer packetizer = series.packetizer();
    cut(packetizer, decode_data(first, series.protocol())->header.payload, {payload}, 5);
    EXPECT_EQ(cut(packetizer, header.payload, {payload}, 5).front(), expected) << series.name;
  }
}

TEST(CdiPacketizer, EndsAPacketAtItsThirdFragmentAsTheSdkDid) {
  const ByteVector expected = captured("data_v2/raw_sgl_0");
  const auto [header, data] = decode_data(expected, Protocol::v2).value();
  const ByteVector rest(20000 - data.size());
  Packetizer packetizer(Protocol::v2, {.packet_bytes = 8961});
  const std::vector<Bytes> segments{data.first(72), {}, data.subspan(72, 2048), data.last(8), rest};
  EXPECT_EQ(cut(packetizer, header.payload, segments).front(), expected);
}

TEST(CdiPacketizer, RefusesWhatSequenceNumbersCannotCount) {
  const ByteVector byte(1);
  Packetizer packetizer(Protocol::v2, {.packet_bytes = 8961, .fragments = 1});
  std::vector<Bytes> segments(kMaxPacketsPerPayload + 1, byte);
  EXPECT_FALSE(packetizer.begin({}, {}, 1));
  EXPECT_FALSE(packetizer.begin({}, segments, 1));
  segments.pop_back();
  const DataHeader last = decode_data(cut(packetizer, {}, segments).back(), Protocol::v2)->header;
  EXPECT_EQ(last.sequence, 65535);
  EXPECT_EQ(last.payload_number, 0);
}

TEST(CdiDataPacket, EncodesTheCapturedProbePackets) {
  for (const std::uint16_t index : std::initializer_list<std::uint16_t>{0, 1, 999}) {
    const ByteVector expected = captured("probe/probe_" + std::to_string(index));
    const DataHeader header = decode_data(expected, Protocol::v2).value().header;
    EXPECT_EQ(header.type, PacketType::probe);
    ByteVector message(kProbePacketBytes);
    encode_probe(index, header.payload.sent_at_utc_us, Protocol::v2, message);
    EXPECT_EQ(message, expected) << index;
  }
}

TEST(CdiDataPacket, RefusesAHeaderThatIsCutShort) {
  for (const Series& series : all_series()) {
    for (const ByteVector& message : series.messages()) {
      const std::size_t header_bytes =
          message.size() - decode_data(message, series.protocol())->data.size();
      for (std::size_t size = 0; size < header_bytes; ++size) {
        ASSERT_FALSE(decode_data(Bytes(message).first(size), series.protocol())) << series.name;
      }
    }
  }
}

TEST(CdiDataPacket, RefusesAConfigThatClaimsMoreThanItsField) {
  ByteVector extra(kMaxExtraBytes);
  FieldWriter(std::span(extra).last(4)).put(std::uint32_t{kMaxConfigBytes + 1});
  EXPECT_FALSE(decode_extra(extra));
  EXPECT_FALSE(decode_extra(Bytes(extra).first(1)));
  EXPECT_EQ(decode_extra(Bytes(extra).first(58)), AvmExtra{});
}

}  // namespace
}  // namespace framewire::probe::cdi
