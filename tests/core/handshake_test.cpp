#include "probe/handshake.hpp"

#include <gtest/gtest.h>

#include <set>

#include "probe/heartbeat.hpp"
#include "support/results.hpp"

namespace framewire::probe {
namespace {

using namespace std::chrono_literals;
using test::contains;

/// One end, with adapters that do as they are told unless they are among the broken or mute.
struct HandshakeEnd {
  HandshakeSettings settings;
  std::set<std::string> broken{};  // They cannot be opened.
  std::set<std::string> mute{};    // Their probes never land.
  std::optional<Handshake> machine{};
};

struct Dialogue {
  Dialogue() {
    dialler.settings = {.dialled = true, .self = {}, .stage_timeout = 3s};
    dialler.settings.self.adapters = {"efa", "verbs", "tcp"};
    listener.settings = dialler.settings;
    listener.settings.dialled = false;
    listener.settings.self.role = Role::receiver;
    listener.settings.epoch = 77;
  }

  /// Runs both ends, and the clock, until neither has anything left to do.
  void run() {
    dialler.machine.emplace(dialler.settings, now);
    listener.machine.emplace(listener.settings, now);
    for (;;) {
      while (perform(dialler, listener) || perform(listener, dialler)) {
      }
      if (dialler.machine->failure() || dialler.machine->stage() == Stage::connected) return;
      now = std::min(dialler.machine->next_deadline(), listener.machine->next_deadline());
      dialler.machine->on_timer(now);
      listener.machine->on_timer(now);
    }
  }

  bool perform(HandshakeEnd& end, HandshakeEnd& other) const {
    Handshake& machine = *end.machine;
    const auto next = machine.next_action();
    if (!next) return false;
    const std::string adapter = machine.agreement().adapter;
    if (const auto* message = std::get_if<Message>(&*next)) {
      other.machine->on_message(*message, now);
    } else if (std::holds_alternative<action::OpenPath>(*next) && end.broken.contains(adapter)) {
      machine.on_path_failed("no device", now);
    } else if (std::holds_alternative<action::OpenPath>(*next)) {
      const std::uint32_t scale = end.settings.dialled ? 1 : 2;
      machine.on_path_opened({8192U * scale, 4096 / scale, 16 * scale, {std::byte(scale)}}, now);
    } else if (std::holds_alternative<action::ConnectPath>(*next)) {
      machine.on_path_ready({}, now);
    } else if (std::holds_alternative<action::SendProbes>(*next) && !end.mute.contains(adapter)) {
      other.machine->on_probes_landed();
    }
    return true;
  }

  HandshakeEnd dialler;
  HandshakeEnd listener;
  Instant now;
};

TEST(Handshake, PeersSettleOnTheBestAdapterAndTheSmallerLimitsWhicheverDials) {
  for (const bool sender_dials : {true, false}) {
    Dialogue dialogue;
    if (!sender_dials)
      std::swap(dialogue.dialler.settings.self.role, dialogue.listener.settings.self.role);
    dialogue.listener.settings.self.adapters = {"tcp", "verbs"};
    dialogue.run();
    for (const HandshakeEnd* end : {&dialogue.dialler, &dialogue.listener}) {
      const Agreement& agreement = end->machine->agreement();
      EXPECT_EQ(end->machine->stage(), Stage::connected);
      EXPECT_EQ(agreement.sends, end->settings.dialled == sender_dials);
      EXPECT_EQ(agreement.adapter, "verbs");
      EXPECT_EQ(agreement.epoch, 77U);
      EXPECT_EQ(agreement.limits.max_write_bytes, 8192U);
      EXPECT_EQ(agreement.limits.max_packet_bytes, 2048U);
      EXPECT_EQ(agreement.limits.window, 16U);
      EXPECT_EQ(agreement.limits.address.at(0), std::byte(end->settings.dialled ? 2 : 1));
    }
  }
}

TEST(Handshake, UnequalVersionsSettleOnTheNewestInCommonOrRefuseInWords) {
  for (std::uint16_t oldest = 1; oldest <= 6; ++oldest) {
    Dialogue dialogue;
    dialogue.dialler.settings.oldest_version = oldest;
    dialogue.dialler.settings.newest_version = oldest + 1;
    dialogue.listener.settings.oldest_version = 3;
    dialogue.listener.settings.newest_version = 5;
    dialogue.run();
    for (const HandshakeEnd* end : {&dialogue.dialler, &dialogue.listener}) {
      if (oldest >= 2 && oldest <= 5) {
        EXPECT_EQ(end->machine->stage(), Stage::connected);
        EXPECT_EQ(end->machine->agreement().version, std::min(oldest + 1, 5));
        continue;
      }
      const Failure failure = end->machine->failure().value();
      EXPECT_EQ(failure.stage, Stage::version);
      EXPECT_TRUE(contains(failure.reason, oldest == 1 ? "versions 1 to 2" : "versions 6 to 7"));
      EXPECT_TRUE(contains(failure.reason, "versions 3 to 5"));
    }
  }
}

TEST(Handshake, AFeatureNeedsBothEndsButEitherMayAskForChecksums) {
  Dialogue dialogue;
  dialogue.dialler.settings.self.features = feature::kChecksum | feature::kClearData | 0x100;
  dialogue.listener.settings.self.features = 0x300;
  dialogue.run();
  EXPECT_EQ(dialogue.dialler.machine->agreement().features, feature::kChecksum | 0x100);
  EXPECT_EQ(dialogue.listener.machine->agreement().features, feature::kChecksum | 0x100);
}

TEST(Handshake, AnAdapterThatFailsGivesWayToTheNextAndSaysWhy) {
  Dialogue dialogue;
  dialogue.listener.broken = {"efa"};
  dialogue.dialler.mute = {"verbs"};
  dialogue.run();
  for (const HandshakeEnd* end : {&dialogue.dialler, &dialogue.listener}) {
    const Agreement& agreement = end->machine->agreement();
    EXPECT_EQ(end->machine->stage(), Stage::connected);
    EXPECT_EQ(agreement.adapter, "tcp");
    EXPECT_TRUE(contains(agreement.passed_over, "efa failed at the address exchange stage"));
    EXPECT_TRUE(contains(agreement.passed_over, "no device"));
    EXPECT_TRUE(contains(agreement.passed_over, "verbs failed at the probe packets stage"));
  }
  EXPECT_EQ(dialogue.now, Instant(3s));
}

TEST(Handshake, WithoutAWorkingDataPathNeitherEndIsConnected) {
  Dialogue dialogue;
  dialogue.dialler.broken = {"efa", "verbs"};
  dialogue.dialler.mute = {"tcp"};
  dialogue.run();
  for (const HandshakeEnd* end : {&dialogue.dialler, &dialogue.listener}) {
    EXPECT_TRUE(
        contains(end->machine->failure().value().reason, "tcp failed at the probe packets"));
  }
}

TEST(Handshake, EndsThatDoNotFitAreToldWhy) {
  Dialogue two_senders;
  two_senders.listener.settings.self.role = Role::sender;
  two_senders.run();
  EXPECT_TRUE(
      contains(two_senders.dialler.machine->failure().value().reason, "both ends are senders"));

  Dialogue strangers;
  strangers.listener.settings.self.adapters = {"shm"};
  strangers.run();
  EXPECT_TRUE(contains(strangers.dialler.machine->failure().value().reason,
                       "one end offers efa, verbs, tcp and the other shm"));
}

TEST(Handshake, AStageThatNobodyAnswersFailsAtItsDeadline) {
  Handshake machine(Dialogue().dialler.settings, Instant(10s));
  machine.on_timer(Instant(13s - 1ns));
  EXPECT_FALSE(machine.failure());
  machine.on_timer(machine.next_deadline());
  EXPECT_EQ(machine.failure().value().stage, Stage::version);
  EXPECT_TRUE(contains(machine.failure()->reason, "3000 ms"));
}

TEST(Heartbeat, SilenceIsNoticedAtTheTimeoutButAPauseOfOurOwnIsNotSilence) {
  Instant now(1h);
  Heartbeat heartbeat(900ms, 60s, now);
  int pings = 0;
  for (; !heartbeat.is_silent(now); now = heartbeat.next_deadline()) {
    pings += heartbeat.on_timer(now) ? 1 : 0;
  }
  EXPECT_EQ(now, Instant(1h + 900ms));
  EXPECT_EQ(pings, 6);

  heartbeat.on_message(now);
  now += 10s;
  EXPECT_TRUE(heartbeat.on_timer(now));
  EXPECT_FALSE(heartbeat.is_silent(now));
}

TEST(Heartbeat, TheQuickestExchangeGivesTheClockOffset) {
  const auto exchange = [](Heartbeat& heartbeat, Instant sent, Duration out, Duration back,
                           Duration offset) {
    const Ping ping{sent.time_since_epoch().count()};
    heartbeat.on_pong(Heartbeat::answer(ping, sent + out + offset), sent + out + back);
  };
  Heartbeat apart(1s, 1s, Instant(1h));
  exchange(apart, Instant(1h), 1ms, 1ms, 500s);
  exchange(apart, Instant(2h), 40ms, 1ms, 500s);
  EXPECT_EQ(apart.round_trip(), 41ms);
  EXPECT_EQ(apart.to_local(Duration(1h + 500s).count(), Instant(3h)), Instant(1h));

  Heartbeat together(1s, 1s, Instant(1h));
  exchange(together, Instant(1h), 90us, 10us, {});
  EXPECT_EQ(together.to_local(Duration(1h).count(), Instant(3h)), Instant(1h));
  EXPECT_EQ(together.to_local(INT64_MAX, Instant(3h)), Instant(3h));
}

}  // namespace
}  // namespace framewire::probe
