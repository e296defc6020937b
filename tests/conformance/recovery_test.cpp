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
  Stream last = must(sender.add_stream({.name = "last", .format = small_format(12)}));
  expect_payload(receiver, 0);
  send_filled(last, 0);
  expect_payload(receiver, 0);
  send_filled(last, 1);
  sender.close();

  expect_payload(receiver, 1);
  EXPECT_EQ(expect_next<StreamEvent>(receiver).change, StreamChange::ended);
  EXPECT_EQ(expect_next<StreamEvent>(receiver).change, StreamChange::ended);
  EXPECT_EQ(expect_next<ConnectionEvent>(receiver).state, closed());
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
  send_filled(stream, received_as(1, 1));
  expect_payload(receiver, received_as(1, 1));
  EXPECT_EQ(receiver.status().streams.at(0).dropped.total(), 0U);

  receiver.close();
  await_state(sender, closed());
}

TEST_P(Conformance, AKilledSenderTearsNoFrameAndItsSuccessorIsServed) {
  expect_trouble();
  Receiver receiver = open_receiver();
  SourceId source{};
  for (int life = 0; life < 2; ++life) {
    const auto peer = start_peer("send", dial_url(receiver.listening_urls().at(0)));
    const auto arrived = await<ConnectionEvent>(receiver);
    EXPECT_EQ(arrived.state, ConnectionState::connected);
    if (life == 0) source = arrived.source;
    EXPECT_EQ(arrived.source, source);
    std::uint64_t sequence = 0;
    for (; sequence < 3; ++sequence) {
      EXPECT_EQ(expect_payload(receiver, sequence).discontinuity, life == 1 && sequence == 0);
    }
    peer->signal(SIGKILL);

    auto event = next_event(receiver);
    for (; std::holds_alternative<Arrival>(event); event = next_event(receiver)) {
      EXPECT_TRUE(matches(std::get<Arrival>(event).payload, sequence++));
    }
    // A sender that cannot be known again takes its streams with it.
    if (!has(Feature::continuity)) event = await<ConnectionEvent>(receiver);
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
  EXPECT_EQ(await<Completion>(sender).outcome, arrived());

  const auto send_two = [&] {
    send_filled(stream, received_as(1, 1));
    send_filled(stream, received_as(2, 1));
  };
  peer->stop();
  // Without confirmation, what has left for a receiver that then dies is not sent again.
  if (has(Feature::confirmation)) send_two();
  peer.reset();
  EXPECT_EQ(expect_next<ConnectionEvent>(sender).state, ConnectionState::disconnected);
  if (!has(Feature::confirmation)) send_two();
  EXPECT_EQ(sender.status().peers.at(0).state, ConnectionState::disconnected);

  Receiver receiver = open_receiver({.from = {url}});
  VideoFormat format =
      std::get<VideoFormat>(expect_payload(receiver, received_as(1, 1)).stream->format);
  // A fixed set of formats has none whose colours are unspecified.
  if (!has(Feature::any_format)) format.color = frame_format().color;
  EXPECT_TRUE(format == frame_format());
  expect_payload(receiver, received_as(2, 1));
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
  EXPECT_EQ(await<Completion>(sender).outcome, arrived());
  peer->wait_for("got 0");

  peer->stop();
  send_filled(stream, 1);
  EXPECT_EQ(expect_next<Completion>(sender).outcome, Outcome::unconfirmed);
  const auto lost = expect_next<ConnectionEvent>(sender);
  EXPECT_EQ(lost.state, ConnectionState::disconnected);
  EXPECT_TRUE(contains(lost.reason, "silent for 2 s"));

  peer->signal(SIGCONT);
  EXPECT_EQ(expect_next<ConnectionEvent>(sender).state, ConnectionState::connected);
  send_filled(stream, received_as(2, 2));
  peer->wait_for("got " + std::to_string(received_as(2, 2)));
}

TEST_P(Conformance, ASecondPathCarriesEachPayloadOnceAndIsMissedWhileItIsDown) {
  FRAMEWIRE_NEEDS(second_path);
  Receiver half = open_receiver();
  const std::string spare = vacant_url();  // Second, or the two could get the same port.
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
