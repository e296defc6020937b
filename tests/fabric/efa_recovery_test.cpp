// Whole streams, through the checker's faults.

#include "fabric/steering.hpp"
#include "support/streaming.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

class EfaRecovery : public Steering<testing::TestWithParam<std::string>> {
 protected:
  EfaRecovery() {
    must(sender.wait_connected(kPatience));
    send_filled(stream, 0);
    expect_payload(receiver, 0);
    must(stream.flush(kPatience));
  }

  /// Sends two frames into the fault, and returns why the connection ended.
  std::string suffer(const checker::Faults& faults, const checker::Faults& afterwards = {}) {
    while (sender.next()) continue;
    checker::set_faults(faults);
    send_filled(stream, 1);
    send_filled(stream, 2);
    std::string reason = await_state(sender, ConnectionState::disconnected).reason;
    checker::set_faults(afterwards);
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
  const Engine engine = must(Engine::create({.libraries = {.libfabric = FRAMEWIRE_CHECKER_PATH}}));
  Receiver receiver = must(Receiver::open(
      engine, {.from = {"efa://127.0.0.1:0?fabric=" + GetParam()}, .connection = connection}));
  Sender sender = must(
      Sender::open(engine, {.to = {receiver.listening_urls().at(0)}, .connection = connection}));
  Stream stream = must(sender.add_stream({.name = "cam", .format = RawFormat{100'000}}));
};

TEST_P(EfaRecovery, CompletionsThatNeverComeEndTheConnectionAndLoseNothing) {
  EXPECT_TRUE(contains(suffer({.withhold_completions = true}), "nothing has got through"));
  expect_nothing_lost();
}

TEST_P(EfaRecovery, ADeviceErrorIsReportedAndTheOldConnectionsTrafficDoesNoHarm) {
  EXPECT_TRUE(
      contains(suffer({.operation_error = 15}, {.replay_packet = true, .replay_immediate = true}),
               "security group"));
  expect_nothing_lost();
}

INSTANTIATE_TEST_SUITE_P(Fabrics, EfaRecovery, testing::Values("efa", "efa-direct"),
                         [](const auto& each) { return each.param == "efa" ? "Efa" : "Direct"; });

}  // namespace
}  // namespace framewire::test
