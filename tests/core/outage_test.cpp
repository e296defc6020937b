#include <unistd.h>

#include <future>
#include <mutex>

#include "support/streaming.hpp"

namespace framewire::test {
namespace {

TEST(Outage, AStreamThatEndsDuringItNamesItsLastGap) {
  std::promise<void> may_go_on;
  std::promise<void> ended;
  std::vector<Gap> gaps;
  const auto on_event = [&](const ReceiverEvent& event) {
    // Holding the I/O thread makes the receiver silent.
    if (std::holds_alternative<Arrival>(event)) may_go_on.get_future().wait();
    if (const auto* gap = std::get_if<Gap>(&event)) gaps.push_back(*gap);
    const auto* const change = std::get_if<StreamEvent>(&event);
    if (change != nullptr && change->change == StreamChange::ended) ended.set_value();
  };
  const Receiver receiver = must(Receiver::open(
      must(Engine::create()),
      {.from = {"tcp://127.0.0.1:0"}, .connection = patient_connection(), .on_event = on_event}));
  Sender sender = must(Sender::open(
      must(Engine::create()),
      {.to = {receiver.listening_urls().at(0)},
       .connection = {.silence_timeout = std::chrono::seconds(2), .stage_timeout = kPatience}}));
  Stream stream = must(sender.add_stream(
      {.name = "raw", .format = RawFormat{8}, .slow_receiver = SlowReceiver::drop}));
  must(sender.wait_connected(kPatience));
  send_filled(stream, 0);
  await_state(sender, ConnectionState::disconnected);
  for (std::uint64_t sequence = 1; sequence < 4; ++sequence) send_filled(stream, sequence);
  must(stream.flush(kPatience));
  stream.close();
  may_go_on.set_value();

  ASSERT_EQ(ended.get_future().wait_for(kPatience), std::future_status::ready);
  ASSERT_EQ(gaps.size(), 1U);
  EXPECT_EQ(gaps[0].first_sequence, 1U);
  EXPECT_EQ(gaps[0].count, 3U);
  EXPECT_EQ(gaps[0].reason, DropReason::disconnected);
}

TEST(Outage, APathThatIsDownFromTheStartIsWarnedOf) {
  std::promise<std::string> warning;
  std::once_flag once;
  const auto log = [&](LogLevel /*level*/, std::string_view line) {
    if (contains(line, "degraded"))
      std::call_once(once, [&] { warning.set_value(std::string(line)); });
  };
  const Receiver receiver = must(Receiver::open(
      must(Engine::create()), {.from = {"tcp://127.0.0.1:0"}, .connection = patient_connection()}));
  const std::string nobody = "shm://nobody-" + std::to_string(::getpid());
  const Sender sender = must(Sender::open(
      must(Engine::create({.log = log, .log_level = LogLevel::warning})),
      {.to = {Destination(receiver.listening_urls().at(0), nobody)},
       .connection = {.silence_timeout = kPatience, .stage_timeout = std::chrono::seconds(1)}}));
  auto line = warning.get_future();
  ASSERT_EQ(line.wait_for(kPatience), std::future_status::ready);
  EXPECT_TRUE(contains(line.get(), nobody));
}

}  // namespace
}  // namespace framewire::test
