// Promises 3 and 4: peers that start late, close, die or fall silent. The times themselves are
// proved on a virtual clock, in tests/simulation.

#include "conformance/conformance.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;

TEST_P(Conformance, ASenderMayStartFirstAndCloseRightAfterItsLastPayload) {
  const std::string url = vacant_url();
  Sender sender = open_sender(url);
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  send_filled(stream, 0);
  EXPECT_TRUE(fails_with(sender.wait_connected({}), Errc::timed_out, "no connection to"));

  Receiver receiver = open_receiver({.from = {url}});
  Stream last = must(sender.add_stream({.name = "last", .format = RawFormat{10}}));
  expect_payload(receiver, 0);
  send_filled(last, 0);
  expect_payload(receiver, 0);
  send_filled(last, 1);
  sender.close();

  expect_payload(receiver, 1);
  EXPECT_EQ(expect_next<StreamEvent>(receiver).change, StreamChange::ended);
  EXPECT_EQ(expect_next<StreamEvent>(receiver).change, StreamChange::ended);
  EXPECT_EQ(expect_next<ConnectionEvent>(receiver).state, ConnectionState::finished);
  EXPECT_FALSE(receiver.next());
}

TEST_P(Conformance, ALiveStreamCountsWhatPassedBeforeItConnectedAndLosesNothingAfter) {
  const std::string url = vacant_url();
  Sender sender = open_sender(url);
  Stream stream = must(sender.add_stream(
      {.name = "cam", .format = frame_format(), .slow_receiver = SlowReceiver::drop}));
  send_filled(stream, 0);
  const auto missed = expect_next<Completion>(sender);
  EXPECT_EQ(missed.outcome, Outcome::dropped);
  EXPECT_EQ(missed.reason, DropReason::disconnected);

  Receiver receiver = open_receiver({.from = {url}});
  await_state(sender, ConnectionState::connected);
  send_filled(stream, 1);
  expect_payload(receiver, 1);
  EXPECT_EQ(stream_status(receiver.status(), "cam").dropped.total(), 0U);

  receiver.close();
  await_state(sender, ConnectionState::finished);
}

TEST_P(Conformance, AKilledSenderTearsNoFrameAndItsSuccessorIsServed) {
  expect_trouble();
  Receiver receiver = open_receiver();
  for (int life = 0; life < 2; ++life) {
    const auto peer = start_peer("send", dial_url(receiver.listening_urls().at(0)));
    EXPECT_EQ(expect_next<ConnectionEvent>(receiver).state, ConnectionState::connected);
    std::uint64_t sequence = 0;
    while (sequence < 3) expect_payload(receiver, sequence++);
    peer->signal(SIGKILL);

    auto event = next_event(receiver);
    for (; std::holds_alternative<Arrival>(event); event = next_event(receiver)) {
      EXPECT_TRUE(matches(std::get<Arrival>(event).payload, sequence++));
    }
    EXPECT_EQ(std::get<ConnectionEvent>(event).state, ConnectionState::disconnected);
    EXPECT_FALSE(std::get<ConnectionEvent>(event).reason.empty());
  }
}

TEST_P(Conformance, AStreamThatWaitsGoesOnToARestartedReceiverUnaided) {
  expect_trouble();
  auto peer = start_peer("receive", GetParam().listen_url());
  const std::string url = peer->wait_for("listening at ");
  Sender sender = open_sender(url);
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  send_filled(stream, 0);
  EXPECT_EQ(await<Completion>(sender).outcome, Outcome::delivered);

  peer->stop();
  send_filled(stream, 1);
  send_filled(stream, 2);
  peer.reset();
  EXPECT_EQ(expect_next<ConnectionEvent>(sender).state, ConnectionState::disconnected);
  EXPECT_EQ(sender.status().peers.at(0).state, ConnectionState::disconnected);

  Receiver receiver = open_receiver({.from = {url}});
  EXPECT_TRUE(expect_payload(receiver, 1).stream->format == Format(frame_format()));
  expect_payload(receiver, 2);
  EXPECT_EQ(expect_next<ConnectionEvent>(sender).state, ConnectionState::connected);
  EXPECT_EQ(expect_next<Completion>(sender).sequence, 1U);
  EXPECT_EQ(expect_next<Completion>(sender).sequence, 2U);
  EXPECT_EQ(sender.status().peers.at(0).reconnects, 1U);
}

TEST_P(Conformance, ASilentReceiverIsNoticedAndWhatItWasSentIsUnconfirmed) {
  expect_trouble();
  const auto peer = start_peer("receive", GetParam().listen_url());
  Sender sender =
      open_sender(peer->wait_for("listening at "), {.connection = {.silence_timeout = 2s}});
  must(sender.wait_connected(kPatience));
  Stream stream = must(sender.add_stream(
      {.name = "raw", .format = RawFormat{1000}, .slow_receiver = SlowReceiver::drop}));
  send_filled(stream, 0);
  EXPECT_EQ(await<Completion>(sender).outcome, Outcome::delivered);

  peer->stop();
  send_filled(stream, 1);
  EXPECT_EQ(expect_next<Completion>(sender).outcome, Outcome::unconfirmed);
  const auto lost = expect_next<ConnectionEvent>(sender);
  EXPECT_EQ(lost.state, ConnectionState::disconnected);
  EXPECT_TRUE(contains(lost.reason, "silent for 2 s"));

  peer->signal(SIGCONT);
  EXPECT_EQ(expect_next<ConnectionEvent>(sender).state, ConnectionState::connected);
  send_filled(stream, 2);
  peer->wait_for("got 2");
}

TEST_P(Conformance, ASecondPathCarriesEachPayloadOnceAndIsMissedWhileItIsDown) {
  const std::string spare = vacant_url();
  Receiver half = open_receiver();
  const std::string main = half.listening_urls().at(0);
  Sender sender = open_sender("", {.to = {Destination(dial_url(main), dial_url(spare))}});
  EXPECT_EQ(expect_next<ConnectionEvent>(sender).state, ConnectionState::degraded);
  EXPECT_EQ(expect_next<ConnectionEvent>(half).state, ConnectionState::degraded);
  half.close();

  Receiver whole = open_receiver({.from = {main, spare}});
  await_state(sender, ConnectionState::connected);
  Stream stream = must(sender.add_stream({.name = "cam", .format = frame_format()}));
  for (std::uint64_t sequence = 0; sequence < 6; ++sequence) {
    send_filled(stream, sequence);
    expect_payload(whole, sequence);
    EXPECT_EQ(expect_next<Completion>(sender).sequence, sequence);
  }
  must(sender.flush(kPatience));
  EXPECT_FALSE(whole.next());
  EXPECT_FALSE(sender.next());
}

}  // namespace
}  // namespace framewire::test
