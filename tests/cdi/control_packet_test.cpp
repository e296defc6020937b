#include "probe/cdi/control_packet.hpp"

#include <gtest/gtest.h>

#include "cdi/vectors.hpp"

namespace framewire::probe::cdi {
namespace {

using enum Command;
using test::ByteVector;

struct ControlVector {
  const char* name;
  Version version;
  Command command;
  std::uint16_t control_port;
  std::uint16_t number;
  std::uint16_t gid_port;
  bool wants_ack = false;
  Command acked_command = reset;
  std::uint16_t acked_number = 0;

  [[nodiscard]] ControlPacket packet() const {
    const Gid gid{std::byte{2},
                  std::byte{0},
                  static_cast<std::byte>(gid_port >> 8),
                  static_cast<std::byte>(gid_port),
                  std::byte{127},
                  std::byte{0},
                  std::byte{0},
                  std::byte{1}};
    return {version,       command,     {"127.0.0.1", gid, "", control_port}, number, wants_ack,
            acked_command, acked_number};
  }
  [[nodiscard]] ByteVector bytes() const { return test::captured(std::string("control/") + name); }
};

constexpr ControlVector kControlVectors[] = {
    {"1_tx_reset", {1, 0, 5}, reset, 43687, 1, 34139, true},
    {"2_rx_ack_reset", {2, 3, 5}, ack, 23110, 1, 23111, false, reset, 1},
    {"3_tx_version", {2, 3, 5}, version, 43687, 2, 34139, true},
    {"4_rx_ack_version", {2, 3, 5}, ack, 23110, 2, 23112, false, version, 2},
    {"5_rx_connected", {2, 3, 5}, connected, 23110, 3, 23112},
    {"6_tx_ping", {2, 3, 5}, ping, 43687, 3, 38615, true},
    {"7_rx_ack_ping", {2, 3, 5}, ack, 23110, 4, 23112, false, ping, 3},
    {"rx_reset_v1", {1, 0, 5}, reset, 26080, 1, 26081},
    {"rx_reset_v2", {2, 3, 5}, reset, 23000, 3, 23002},
    {"tx_reset_v2", {2, 3, 5}, reset, 33287, 4, 33933, true},
    {"rx_ack_version_2_1_4", {2, 1, 4}, ack, 25020, 2, 25022, false, version, 2},
    {"rx_ack_reset_v1", {1, 0, 2}, ack, 25010, 1, 25012, false, reset, 1},
    {"rx_connected_v1", {1, 0, 2}, connected, 25010, 2, 25012},
    {"tx_ping_v1", {1, 0, 2}, ping, 49701, 2, 40031, true},
    {"rx_ack_ping_v1", {1, 0, 2}, ack, 25010, 3, 25012, false, ping, 2},
};

ByteVector datagram_of(const ControlPacket& packet) {
  std::array<std::byte, kMaxControlBytes> buffer{};
  return test::copy_of(encode(packet, buffer));
}

TEST(CdiControlPacket, DecodesEveryCapturedDatagram) {
  for (const ControlVector& vector : kControlVectors) {
    EXPECT_EQ(decode_control(vector.bytes()), vector.packet()) << vector.name;
  }
}

TEST(CdiControlPacket, EncodesEveryCapturedDatagram) {
  for (const ControlVector& vector : kControlVectors) {
    EXPECT_EQ(datagram_of(vector.packet()), vector.bytes()) << vector.name;
  }
}

TEST(CdiControlPacket, RefusesAnyOtherLengthAndAnyFlippedBit) {
  for (const ControlVector& vector : kControlVectors) {
    const ByteVector good = vector.bytes();
    for (std::size_t size = 0; size < 2 * good.size(); ++size) {
      ByteVector resized = good;
      resized.resize(size);
      ASSERT_EQ(decode_control(resized).has_value(), size == good.size()) << vector.name << size;
    }
    for (std::size_t bit = 0; bit < 8 * good.size(); ++bit) {
      ByteVector damaged = good;
      damaged[bit / 8] ^= std::byte{1} << (bit % 8);
      ASSERT_FALSE(decode_control(damaged)) << vector.name << " bit " << bit;
    }
  }
}

TEST(CdiControlPacket, RefusesUnknownCommands) {
  EXPECT_FALSE(decode_control(datagram_of({.command = Command{0}})));
  EXPECT_FALSE(decode_control(datagram_of({.command = Command{6}})));
  EXPECT_FALSE(decode_control(datagram_of({.command = ack, .acked_command = Command{9}})));
}

TEST(CdiControlPacket, CutsTextToItsField) {
  const auto packet = decode_control(
      datagram_of({.origin = {.ip = std::string(500, 'i'), .stream_name = std::string(500, 'n')}}));
  ASSERT_TRUE(packet);
  EXPECT_EQ(packet->origin.ip, std::string(63, 'i'));
  EXPECT_EQ(packet->origin.stream_name, std::string(137, 'n'));
}

TEST(CdiVersion, SettlesOnTheOlderOne) {
  for (const Version older : {Version{1, 0, 0}, {1, 0, 2}, {2, 1, 4}, {2, 2, 5}}) {
    EXPECT_EQ(negotiate(kCurrentVersion, older), older);
    EXPECT_EQ(negotiate(older, kCurrentVersion), older);
    EXPECT_TRUE(older.implies_libfabric_1_9());
  }
  EXPECT_EQ(negotiate(kCurrentVersion, {3, 0, 9}), kCurrentVersion);
  EXPECT_EQ(negotiate(kCurrentVersion, {2, 4, 5}), kCurrentVersion);
  EXPECT_FALSE(kCurrentVersion.implies_libfabric_1_9());
}

}  // namespace
}  // namespace framewire::probe::cdi
