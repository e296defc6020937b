// Whole streams, through the faults of the software EFA device.

#include <cstring>

#include "fabric/on_soft_efa.hpp"
#include "support/streaming.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

class EfaRecovery : public OnSoftEfa {
 protected:
  EfaRecovery() {
    must(sender.wait_connected(kPatience));
    send_filled(stream, 0);
    expect_payload(receiver, 0);
    must(stream.flush(kPatience));
  }

  /// Sends two frames into the fault, and returns why the connection ended.
  std::string suffer(const soft_efa::Faults& faults) {
    while (sender.next()) continue;
    device.set_faults(faults);
    send_filled(stream, 1);
    send_filled(stream, 2);
    std::string reason = await_state(sender, ConnectionState::disconnected).reason;
    device.reset();
    return reason;
  }

  void expect_nothing_lost() {
    send_filled(stream, 3);
    for (const std::uint64_t sequence : {1U, 2U, 3U}) expect_payload(receiver, sequence);
    must(stream.flush(kPatience));
    EXPECT_EQ(stream_status(sender.status(), "cam").delivered, 4U);
  }

  // The stage's time limit is also how long a data path may stall.
  const ConnectionOptions connection{.silence_timeout = kPatience, .stage_timeout = 1s};
  const Engine engine = must(Engine::create());
  Receiver receiver = must(Receiver::open(engine, {.from = {url()}, .connection = connection}));
  Sender sender = must(
      Sender::open(engine, {.to = {receiver.listening_urls().at(0)}, .connection = connection}));
  Stream stream = must(sender.add_stream({.name = "cam", .format = RawFormat{100'000}}));
};

TEST_P(EfaRecovery, CompletionsThatNeverComeEndTheConnectionAndLoseNothing) {
  EXPECT_TRUE(contains(suffer({.withholds_completions = true}), "nothing has got through"));
  expect_nothing_lost();
}

TEST_P(EfaRecovery, ADeviceErrorIsReportedAndLosesNothing) {
  EXPECT_TRUE(
      contains(suffer({.request_error = soft_efa::Status::peer_never_answered}), "security group"));
  expect_nothing_lost();
}

FRAMEWIRE_ON_SOFT_EFA(EfaRecovery);

using EfaChoice = OnSoftEfa;

TEST_P(EfaChoice, ABareAddressFindsTheDevice) {
  if (is_direct()) GTEST_SKIP() << "efa-direct is used only when it is named";
  // Two bare ends on one host would choose shared memory.
  const Engine engine = must(Engine::create());
  const ConnectionOptions connection = patient_connection();
  const Receiver receiver =
      must(Receiver::open(engine, {.from = {"efa://127.0.0.1:0"}, .connection = connection}));
  const std::string bare = receiver.listening_urls().at(0).substr(std::strlen("efa://"));
  Sender sender = must(Sender::open(engine, {.to = {bare}, .connection = connection}));
  must(sender.wait_connected(kPatience));
  EXPECT_EQ(sender.status().peers.at(0).paths.at(0).adapter, "efa");
}

FRAMEWIRE_ON_SOFT_EFA(EfaChoice);

}  // namespace
}  // namespace framewire::test
