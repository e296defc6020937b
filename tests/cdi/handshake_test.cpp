#include <gtest/gtest.h>

#include <random>

#include "cdi/vectors.hpp"
#include "probe/cdi/data_packet.hpp"
#include "probe/cdi/receiver_handshake.hpp"
#include "probe/cdi/sender_handshake.hpp"

namespace framewire::probe::cdi {
namespace {

using namespace std::chrono_literals;
using Sending = SenderHandshake::Phase;
using Receiving = ReceiverHandshake::Phase;

ControlPacket sdk_packet(const std::string& name) {
  return decode_control(test::captured("control/" + name)).value();
}

void probe_with(ReceiverHandshake& receiver, int packets, Instant now) {
  for (int count = 0; count < packets; ++count) receiver.on_probe_packet(now);
}

// Both ends and their drivers, on a virtual clock.
struct Pair {
  explicit Pair(Version sending = kCurrentVersion, Version receiving = kCurrentVersion)
      : sender({.version = sending}, now), receiver({.version = receiving}) {}

  void tick() {
    sender.on_timer(now);
    receiver.on_timer(now);
    const bool was_probing = sender.phase() == Sending::probing;
    if (const auto packet = sender.next_outgoing(now); packet && passes()) {
      receiver.on_packet(*packet, now);
    }
    if (receiver.phase() == Receiving::opening) {
      gid[0] = static_cast<std::byte>(++openings);
      receiver.on_opened(gid, now);
    }
    if (was_probing && sender.peer_gid() == gid && data_passes) probe_with(receiver, 500, now);
    while (const auto packet = receiver.next_outgoing()) {
      if (passes()) sender.on_packet(*packet, now);
    }
    now += 10ms;
  }
  void run(Duration time) {
    for (const Instant end = now + time; now < end;) tick();
  }
  bool passes() { return random() % 100 >= loss_percent; }
  [[nodiscard]] bool is_connected() const {
    return sender.phase() == Sending::connected && receiver.phase() == Receiving::connected;
  }

  Instant now{1h};
  SenderHandshake sender;
  ReceiverHandshake receiver;
  Gid gid{};
  int openings = 0;
  bool data_passes = true;
  unsigned loss_percent = 0;
  std::mt19937 random{1};
};

TEST(CdiHandshake, SenderPlaysItsPartOfTheCapturedHandshake) {
  const Instant now{1h};
  SenderHandshake sender({.origin = sdk_packet("1_tx_reset").origin}, now);
  EXPECT_EQ(sender.next_outgoing(now), sdk_packet("1_tx_reset"));
  sender.on_packet(sdk_packet("rx_reset_v1"), now);
  sender.on_packet(sdk_packet("2_rx_ack_reset"), now);
  EXPECT_EQ(sender.next_outgoing(now), sdk_packet("3_tx_version"));
  sender.on_packet(sdk_packet("4_rx_ack_version"), now);
  EXPECT_EQ(sender.phase(), Sending::probing);
  EXPECT_EQ(sender.peer_gid(), sdk_packet("4_rx_ack_version").origin.gid);
  EXPECT_FALSE(sender.next_outgoing(now + 2s));
  sender.set_own_gid(sdk_packet("6_tx_ping").origin.gid);
  sender.on_packet(sdk_packet("5_rx_connected"), now);
  EXPECT_EQ(sender.next_outgoing(now), sdk_packet("6_tx_ping"));
  sender.on_packet(sdk_packet("7_rx_ack_ping"), now + 3ms);
  EXPECT_EQ(sender.phase(), Sending::connected);
  EXPECT_EQ(sender.round_trip(), 3ms);
}

TEST(CdiHandshake, ReceiverPlaysItsPartOfTheCapturedHandshake) {
  const Instant now{1h};
  ReceiverHandshake receiver({.origin = sdk_packet("2_rx_ack_reset").origin});
  receiver.on_packet(sdk_packet("1_tx_reset"), now);
  EXPECT_EQ(receiver.next_outgoing(), sdk_packet("2_rx_ack_reset"));
  receiver.on_packet(sdk_packet("3_tx_version"), now);
  EXPECT_FALSE(receiver.next_outgoing());
  receiver.on_opened(sdk_packet("4_rx_ack_version").origin.gid, now);
  EXPECT_EQ(receiver.next_outgoing(), sdk_packet("4_rx_ack_version"));
  probe_with(receiver, kProbePackets - 1, now);
  EXPECT_FALSE(receiver.next_outgoing());
  probe_with(receiver, 5, now);
  EXPECT_EQ(receiver.next_outgoing(), sdk_packet("5_rx_connected"));
  receiver.on_packet(sdk_packet("6_tx_ping"), now);
  EXPECT_EQ(receiver.next_outgoing(), sdk_packet("7_rx_ack_ping"));
}

TEST(CdiHandshake, ReceiverAnswersAnOldSenderAsTheSdkDid) {
  const Instant now{1h};
  const ControlPacket ack = sdk_packet("rx_ack_reset_v1");
  ReceiverHandshake receiver({.origin = ack.origin});
  receiver.on_packet({.version = {1, 0, 2}, .number = 1, .wants_ack = true}, now);
  receiver.on_opened(ack.origin.gid, now);
  EXPECT_EQ(receiver.next_outgoing(), ack);
  probe_with(receiver, kProbePackets, now);
  EXPECT_EQ(receiver.next_outgoing(), sdk_packet("rx_connected_v1"));
  receiver.on_packet(sdk_packet("tx_ping_v1"), now);
  EXPECT_EQ(receiver.next_outgoing(), sdk_packet("rx_ack_ping_v1"));
}

TEST(CdiHandshake, EveryPairOfVersionsAgreesAndStaysConnected) {
  const std::vector<Version> oldest_first{{1, 0, 2}, {2, 1, 4}, {2, 2, 5}, {2, 3, 5}};
  for (std::size_t sending = 0; sending < oldest_first.size(); ++sending) {
    for (std::size_t receiving = 0; receiving < oldest_first.size(); ++receiving) {
      Pair pair(oldest_first[sending], oldest_first[receiving]);
      pair.run(30s);
      EXPECT_TRUE(pair.is_connected()) << sending << receiving;
      EXPECT_EQ(pair.openings, 1);
      EXPECT_EQ(pair.sender.version(), oldest_first[std::min(sending, receiving)]);
      EXPECT_EQ(pair.receiver.version(), pair.sender.version());
    }
  }
}

TEST(CdiHandshake, ConnectsThroughHeavyLoss) {
  for (unsigned seed = 0; seed < 50; ++seed) {
    Pair pair;
    pair.random.seed(seed);
    pair.loss_percent = 30;
    for (int tick = 0; tick < 30000 && !pair.is_connected(); ++tick) {
      if (pair.sender.phase() == Sending::failed) pair.sender.restart(pair.now);
      pair.tick();
    }
    EXPECT_TRUE(pair.is_connected()) << "seed " << seed;
  }
}

TEST(CdiHandshake, IsNotConnectedWithoutADataPath) {
  Pair pair;
  pair.data_passes = false;
  pair.run(4s);
  EXPECT_EQ(pair.sender.phase(), Sending::failed);
  EXPECT_EQ(pair.sender.failure(), Failure::no_probe);
  EXPECT_EQ(pair.receiver.phase(), Receiving::gone);
  EXPECT_EQ(pair.receiver.failure(), Failure::no_probe);
}

TEST(CdiHandshake, BothEndsNoticeSilence) {
  Pair pair;
  pair.run(1s);
  pair.loss_percent = 100;
  pair.run(2s);
  EXPECT_EQ(pair.sender.phase(), Sending::failed);
  EXPECT_EQ(pair.sender.failure(), Failure::silent);
  pair.run(4s);
  EXPECT_EQ(pair.receiver.phase(), Receiving::connected);
  pair.run(1s);
  EXPECT_EQ(pair.receiver.phase(), Receiving::gone);
  EXPECT_EQ(pair.receiver.failure(), Failure::silent);
}

TEST(CdiHandshake, ARestartedSenderIsLetStraightBackIn) {
  Pair pair;
  pair.run(1s);
  pair.sender = SenderHandshake({}, pair.now);
  pair.run(50ms);
  EXPECT_TRUE(pair.is_connected());
  EXPECT_EQ(pair.openings, 2);
}

TEST(CdiHandshake, ARestartedReceiverTellsItsSenderToStartAgain) {
  Pair pair;
  pair.run(1s);
  pair.receiver = ReceiverHandshake({});
  pair.run(SenderHandshake::kPingInterval);
  EXPECT_EQ(pair.sender.phase(), Sending::failed);
  EXPECT_EQ(pair.sender.failure(), Failure::reset);
}

TEST(CdiHandshake, SenderSeesThroughTheAckOfARestartedSdk) {
  Pair pair;
  pair.run(1s);
  pair.sender.on_packet(sdk_packet("7_rx_ack_ping"), pair.now);
  EXPECT_EQ(pair.sender.phase(), Sending::failed);
  EXPECT_EQ(pair.sender.failure(), Failure::restarted);
}

TEST(CdiHandshake, SenderRedialsAClosedPortSoonerThanItRepeats) {
  const Instant now{1h};
  SenderHandshake sender({}, now);
  sender.next_outgoing(now);
  EXPECT_EQ(sender.next_deadline(), now + 1s);
  sender.on_unreachable(now);
  EXPECT_EQ(sender.next_deadline(), now + 100ms);
}

TEST(CdiHandshake, SenderTakesOnlyTheAckOfItsLatestReset) {
  const Instant now{1h};
  SenderHandshake sender({}, now);
  sender.next_outgoing(now);
  sender.next_outgoing(now + 1s);
  sender.on_packet(sdk_packet("2_rx_ack_reset"), now + 1s);
  EXPECT_EQ(sender.phase(), Sending::resetting);
}

TEST(CdiHandshake, ReceiverKnocksAtAQuietSenderWithAnAckThatItHasHad) {
  const Instant now{1h};
  ReceiverHandshake receiver({});
  receiver.on_packet(sdk_packet("1_tx_reset"), now);
  receiver.on_packet(sdk_packet("3_tx_version"), now);
  receiver.on_opened({}, now);
  probe_with(receiver, kProbePackets, now);
  receiver.on_packet(sdk_packet("6_tx_ping"), now);
  while (receiver.next_outgoing()) continue;
  receiver.on_data(now + 200ms);
  EXPECT_EQ(receiver.next_deadline(), now + 500ms);
  receiver.on_timer(now + 500ms);
  const ControlPacket knock = receiver.next_outgoing().value();
  EXPECT_EQ(knock.acked_command, Command::ping);
  EXPECT_EQ(knock.acked_number, sdk_packet("6_tx_ping").number);
}

TEST(CdiHandshake, BothEndsRecoverFromAnyPackets) {
  Pair pair;
  const auto any = [&](unsigned count) { return static_cast<std::uint8_t>(pair.random() % count); };
  for (int count = 0; count < 20000; ++count) {
    const ControlPacket packet{.version = {any(4), any(5), any(7)},
                               .command = Command{1U + any(5)},
                               .number = any(4),
                               .acked_command = Command{1U + any(5)},
                               .acked_number = any(255)};
    pair.sender.on_packet(packet, pair.now);
    pair.receiver.on_packet(packet, pair.now);
    if (pair.sender.phase() == Sending::failed) pair.sender.restart(pair.now);
    pair.tick();
  }
  pair.sender.restart(pair.now);
  pair.run(100ms);
  EXPECT_TRUE(pair.is_connected());
}

}  // namespace
}  // namespace framewire::probe::cdi
