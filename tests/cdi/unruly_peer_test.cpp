// Our receiver against a scripted sender that loses, reorders and damages its packets.

#include <arpa/inet.h>

#include <random>

#include "base/descriptor.hpp"
#include "cdi/ends.hpp"
#include "cdi/recording_sink.hpp"
#include "probe/cdi/control_packet.hpp"

namespace framewire::test {
namespace {

namespace wire = probe::cdi;

class ScriptedSender {
 public:
  explicit ScriptedSender(const Receiver& receiver) {
    const auto port = static_cast<std::uint16_t>(port_of(receiver.listening_urls().at(0)));
    const sockaddr_in address{AF_INET, htons(port), {htonl(INADDR_LOOPBACK)}, {}};
    EXPECT_EQ(connect(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address),
              0);
  }

  /// The packets of the next payload, which is RAW unless it has `extra`.
  std::vector<ByteVector> cut(const ByteVector& payload, std::optional<wire::AvmExtra> extra = {},
                              std::uint64_t max_latency_us = 0) {
    std::array<std::byte, wire::kMaxExtraBytes> buffer{};
    const std::array<wire::Bytes, 1> segments{payload};
    EXPECT_TRUE(packetizer_.begin(
        {.max_latency_us = max_latency_us, .extra = extra ? encode(*extra, buffer) : wire::Bytes()},
        segments, 1));
    return messages_of(packetizer_);
  }

  void send(const std::vector<ByteVector>& datagrams) const {
    for (const ByteVector& bytes : datagrams) ::send(socket_.get(), bytes.data(), bytes.size(), 0);
  }

 private:
  detail::Descriptor socket_{::socket(AF_INET, SOCK_DGRAM, 0)};
  wire::Packetizer packetizer_{wire::Protocol::v1, {.packet_bytes = 1458}};
};

class CdiUnrulyPeer : public testing::Test {
 protected:
  void expect_gap(std::string_view stream, std::uint64_t sequence, DropReason reason) {
    const auto gap = next_of<Gap>(receiver_);
    EXPECT_EQ(gap.stream->name, stream);
    EXPECT_EQ(gap.first_sequence, sequence);
    EXPECT_EQ(gap.count, 1U);
    EXPECT_EQ(gap.reason, reason);
  }
  Arrival expect_payload() {
    auto arrival = next_of<Arrival>(receiver_);
    EXPECT_TRUE(holds(arrival, payload_));
    return arrival;
  }

  Receiver receiver_ = open_cdi_receiver(
      cdi_url("udp"), {.limits = {.streams_per_sender = 3, .payload_bytes = 100'000}});
  ScriptedSender peer_{receiver_};
  ByteVector payload_ = cdi_pattern(4000, 0);
};

TEST_F(CdiUnrulyPeer, ALostPacketCostsOnlyItsOwnPayload) {
  const std::vector<ByteVector> first = peer_.cut(payload_);
  const std::vector<ByteVector> second = peer_.cut(payload_);
  peer_.send({first[0], second[2], first[2], second[1], second[0]});
  expect_gap("raw", 0, DropReason::corrupt);
  EXPECT_EQ(expect_payload().sequence, 1U);
}

TEST_F(CdiUnrulyPeer, APayloadThatIsLostWholeIsAGapInTheOnlyStream) {
  peer_.send(peer_.cut(payload_));
  peer_.cut(payload_);
  peer_.send(peer_.cut(payload_));
  expect_gap("raw", 1, DropReason::corrupt);
  EXPECT_EQ(expect_payload().sequence, 2U);
}

TEST_F(CdiUnrulyPeer, ALossThatNamesNoStreamIsStillReported) {
  peer_.send(peer_.cut(payload_, wire::AvmExtra{1}));
  peer_.send(peer_.cut(payload_, wire::AvmExtra{2}));
  peer_.cut(payload_, wire::AvmExtra{1});
  peer_.send(peer_.cut(payload_, wire::AvmExtra{2}));
  expect_gap("unidentified", 0, DropReason::corrupt);
  EXPECT_EQ(expect_payload().stream->name, "stream-2");
}

TEST_F(CdiUnrulyPeer, APayloadIsLateByTheTimeFromItsFirstPacket) {
  peer_.send(peer_.cut(payload_, {}, UINT64_MAX));
  EXPECT_EQ(expect_payload().late_by, Duration{});
  const std::vector<ByteVector> slow = peer_.cut(payload_, {}, 1);
  ScriptedSender witness(receiver_);
  peer_.send({slow[0]});
  witness.send(witness.cut(payload_));
  expect_payload();
  peer_.send({slow[1], slow[2]});
  EXPECT_GT(expect_payload().late_by, Duration{});
}

TEST_F(CdiUnrulyPeer, APayloadPastTheLimitIsDeclinedAndTheStreamGoesOn) {
  peer_.send(peer_.cut(payload_));
  ByteVector enormous = peer_.cut(payload_)[0];
  wire::FieldWriter(std::span(enormous).subspan(4)).put(UINT32_MAX);
  peer_.send({enormous});
  peer_.send(peer_.cut(payload_));
  expect_gap("raw", 1, DropReason::declined);
  expect_payload();
}

TEST_F(CdiUnrulyPeer, AStreamCanStartWithAnEmptyPayload) {
  const wire::DataHeader empty;
  peer_.cut(payload_);
  peer_.send({ByteVector(encoded_bytes(empty, wire::Protocol::v1))});
  EXPECT_EQ(next_of<Arrival>(receiver_).payload.size_bytes(), 0U);
  peer_.send(peer_.cut(payload_));
  expect_payload();
}

TEST_F(CdiUnrulyPeer, StreamsPastTheLimitAreLeftOut) {
  for (const int id : {1, 2, 3, 4, 5, 1}) {
    peer_.send(peer_.cut(payload_, wire::AvmExtra{static_cast<std::uint16_t>(id)}));
  }
  for (const char* name : {"stream-1", "stream-2", "stream-3", "stream-1"}) {
    EXPECT_EQ(expect_payload().stream->name, name);
  }
}

TEST_F(CdiUnrulyPeer, AStreamThatGetsItsFirstConfigLateStartsAgainInThatKind) {
  const cdi::Config config = must(cdi::to_config({AncillaryFormat{}}));
  peer_.send(peer_.cut(payload_, wire::AvmExtra{1}));
  EXPECT_EQ(expect_payload().stream->format, Format(RawFormat{4000}));
  peer_.send(peer_.cut(payload_, wire::AvmExtra{1, wire::ConfigView{config.uri, config.data}}));
  EXPECT_EQ(next_of<StreamEvent>(receiver_).change, StreamChange::ended);
  EXPECT_EQ(next_of<StreamEvent>(receiver_).change, StreamChange::added);
  EXPECT_EQ(expect_payload().stream->format, Format(AncillaryFormat{}));
}

// Sends what `make` gives from several ports, while a proper sender's payloads keep arriving.
template <typename Make>
void expect_undisturbed(std::string_view provider, Make make) {
  Receiver receiver = open_cdi_receiver(cdi_url(provider), {.limits = {.payload_bytes = 1 << 20}});
  Sender sender = open_cdi_sender(receiver.listening_urls().at(0));
  Stream stream = must(sender.add_stream(
      {.name = "s", .format = RawFormat{3000}, .attributes = with_stream_id(777)}));
  must(sender.wait_connected(kPatience));
  std::vector<ScriptedSender> strangers;
  strangers.reserve(4);
  for (int count = 0; count < 4; ++count) strangers.emplace_back(receiver);

  std::mt19937 random(11);
  for (std::uint64_t round = 0; round < 100; ++round) {
    for (ScriptedSender& stranger : strangers) stranger.send(make(stranger, random));
    send_bytes(stream, cdi_pattern(3000, round));
    auto arrival = next_of<Arrival>(receiver);
    while (arrival.stream->name != "stream-777") arrival = next_of<Arrival>(receiver);
    ASSERT_TRUE(holds(arrival, cdi_pattern(3000, round))) << round;
  }
}

TEST(CdiReceiver, IsUndisturbedByDamagedDataPackets) {
  const cdi::Config config = must(cdi::to_config({AudioFormat{}}));
  expect_undisturbed("udp", [&](ScriptedSender& stranger, std::mt19937& random) {
    std::vector<ByteVector> packets =
        stranger.cut(cdi_pattern(1 + random() % 2000, 0),
                     wire::AvmExtra{1, wire::ConfigView{config.uri, config.data}});
    ByteVector& victim = packets[random() % packets.size()];
    victim[random() % std::min<std::size_t>(victim.size(), random() % 2 == 0 ? 36 : 400)] =
        static_cast<std::byte>(random());
    return packets;
  });
}

TEST(CdiReceiver, IsUndisturbedByControlPacketsInAnyOrder) {
  expect_undisturbed("sockets", [](ScriptedSender&, std::mt19937& random) {
    const auto any = [&](unsigned count) { return static_cast<std::uint8_t>(random() % count); };
    std::array<std::byte, wire::kMaxControlBytes> buffer{};
    // From probe version 4 on, replies go back to the port that this test has opened.
    const wire::Version version{any(4), any(5), static_cast<std::uint8_t>(4 + any(3))};
    const ByteVector good =
        copy_of(wire::encode({.version = version, .command = wire::Command{any(7)}}, buffer));
    return std::vector<ByteVector>{good, cdi_pattern(random() % 3000, 0)};
  });
}

}  // namespace
}  // namespace framewire::test
