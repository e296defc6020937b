#include <gtest/gtest.h>

#include <random>

#include "cdi/recording_sink.hpp"

namespace framewire::probe::cdi {
namespace {

using namespace std::chrono_literals;
using test::ByteVector;
using Messages = std::vector<ByteVector>;

// A packetizer and a reassembler, with the network between them left to the test.
struct Wire {
  explicit Wire(Reassembler::Settings settings = {})
      : packetizer(settings.protocol, {.packet_bytes = 1400}), reassembler(settings, sink) {}

  // The next payload, whose user data is its index: three packets unless the size says otherwise.
  Messages next(std::size_t size_bytes = 3000) {
    ByteVector& bytes = sent.emplace_back(size_bytes);
    for (std::byte& byte : bytes) byte = static_cast<std::byte>(random());
    const std::array<Bytes, 1> segments{bytes};
    EXPECT_TRUE(packetizer.begin({.user_data = sent.size() - 1}, segments, 1));
    return test::messages_of(packetizer);
  }
  void deliver(const Messages& messages) {
    for (const ByteVector& message : messages) reassembler.on_message(message, now);
  }
  void deliver_without(Messages messages, std::ptrdiff_t lost) {
    messages.erase(messages.begin() + lost);
    deliver(messages);
  }
  void pass(Duration time) { reassembler.poll(now += time); }

  std::mt19937 random{5};
  Instant now{1h};
  std::vector<ByteVector> sent;
  test::RecordingSink sink;
  Packetizer packetizer;
  Reassembler reassembler;
};

TEST(CdiReassembler, RestoresAnyOrderAcrossTheWrapOfEitherProtocol) {
  for (const auto& [protocol, payloads] : {std::pair{Protocol::v1, 700U}, {Protocol::v2, 66000U}}) {
    Wire wire({.protocol = protocol});
    while (wire.sent.size() < payloads) {
      Messages batch;
      for (int count = 0; count < 10; ++count) {
        const bool is_near_a_wrap = wire.sent.size() < 700 || wire.sent.size() > 65400;
        const Messages messages = wire.next(is_near_a_wrap ? 1 + wire.random() % 5000 : 1);
        batch.insert(batch.end(), messages.begin(), messages.end());
      }
      std::shuffle(batch.begin(), batch.end(), wire.random);
      wire.deliver(batch);
    }
    EXPECT_TRUE(wire.sink.payloads == wire.sent);
    EXPECT_EQ(wire.reassembler.next_deadline(), kNoDeadline);
  }
}

TEST(CdiReassembler, GivesUpOnAMissingPacketByItsTimer) {
  Wire wire;
  wire.deliver_without(wire.next(), 1);
  wire.deliver(wire.next());
  wire.pass(99ms);
  EXPECT_EQ(wire.sink.story, "");
  wire.pass(1ms);
  EXPECT_EQ(wire.sink.story, "0! 1 ");
  EXPECT_EQ(wire.sink.payloads, Messages{wire.sent[1]});
}

TEST(CdiReassembler, CountsPayloadsWhoseFirstPacketNeverCame) {
  Wire wire;
  wire.deliver_without(wire.next(), 0);
  wire.next();
  wire.next();
  wire.deliver(wire.next());
  wire.pass(100ms);
  EXPECT_EQ(wire.sink.story, "?1 ?2 3 ");
}

TEST(CdiReassembler, WaitsLongerForAPayloadThatHoldsUpNothing) {
  Wire wire;
  wire.deliver_without(wire.next(), 2);
  wire.pass(1999ms);
  EXPECT_EQ(wire.sink.story, "");
  wire.pass(1ms);
  wire.deliver_without(wire.next(), 0);
  wire.pass(2s);
  EXPECT_EQ(wire.sink.story, "0! ?1 ");
}

TEST(CdiReassembler, DoesNotAddUpItsWaitsUnderSteadyLoss) {
  Wire wire;
  for (int count = 0; count < 4; ++count) {
    wire.deliver_without(wire.next(), 1);
    wire.pass(10ms);
  }
  wire.deliver(wire.next());
  wire.pass(100ms);
  EXPECT_EQ(wire.sink.story, "0! 1! 2! 3! 4 ");
}

TEST(CdiReassembler, IgnoresRepeatedAndLatePackets) {
  Wire wire;
  const Messages first = wire.next();
  wire.deliver({first[0], first[1], first[1], first[0]});
  EXPECT_EQ(wire.sink.story, "");
  wire.deliver({first[2]});
  wire.deliver(first);
  wire.deliver(wire.next());
  EXPECT_EQ(wire.sink.payloads, wire.sent);
  EXPECT_EQ(wire.reassembler.bad_packets(), 2U);
}

TEST(CdiReassembler, NeverPassesOverlappingOrStrayPacketsForAWholePayload) {
  for (const std::uint32_t offset : {0U, 2999U, 0xFFFFFFFFU}) {
    Wire wire;
    Messages messages = wire.next();
    FieldWriter(std::span(messages[2]).subspan(9)).put(offset);
    wire.deliver(messages);
    wire.deliver(wire.next());
    EXPECT_EQ(wire.sink.story, "0! 1 ") << offset;
  }
}

TEST(CdiReassembler, HoldsNoMoreThanItsLimit) {
  Wire wire({.max_held_packets = 5});
  wire.next();
  wire.deliver(wire.next());
  EXPECT_EQ(wire.sink.story, "");
  wire.deliver(wire.next());
  EXPECT_EQ(wire.sink.story, "?1 1 2 ");
}

TEST(CdiReassembler, NeverMixesTwoPayloadsThatHaveOneNumber) {
  Wire wire({.protocol = Protocol::v1});
  wire.deliver_without(wire.next(), 1);
  for (int count = 0; count < 300; ++count) wire.deliver(wire.next());
  wire.sent.erase(wire.sent.begin());
  EXPECT_TRUE(wire.sink.payloads == wire.sent);
}

TEST(CdiReassembler, JoinsAStreamAtItsNextPayload) {
  Wire wire({.protocol = Protocol::v1, .joins_midway = true});
  for (int count = 0; count < 200; ++count) wire.next();
  wire.deliver_without(wire.next(), 0);
  wire.deliver(wire.next());
  EXPECT_EQ(wire.sink.story, "201 ");
}

TEST(CdiReassembler, LosesNothingWhileItsSinkHasNoRoom) {
  Wire wire;
  wire.sink.answer = PayloadSink::Answer::wait;
  wire.deliver(wire.next());
  const Messages second = wire.next();
  wire.deliver({second[0], wire.next(1)[0]});
  wire.pass(1h);
  EXPECT_TRUE(wire.reassembler.is_waiting());
  wire.sink.answer = PayloadSink::Answer::take;
  wire.pass(1h);
  wire.deliver({second[1], second[2]});
  EXPECT_EQ(wire.sink.payloads, wire.sent);
}

TEST(CdiReassembler, PassesOverASkippedPayload) {
  Wire wire;
  wire.sink.answer = PayloadSink::Answer::skip;
  wire.deliver(wire.next());
  wire.sink.answer = PayloadSink::Answer::take;
  wire.deliver(wire.next());
  EXPECT_EQ(wire.sink.story, "1 ");
}

TEST(CdiReassembler, AccountsForAllThatItHoldsWhenTheConnectionEnds) {
  Wire wire;
  wire.deliver_without(wire.next(), 2);
  wire.deliver(wire.next());
  wire.deliver_without(wire.next(), 0);
  wire.reassembler.finish();
  EXPECT_EQ(wire.sink.story, "0! 1 ?1 ");
}

// The sink checks that nothing lands outside a payload, and that the calls keep their order.
TEST(CdiReassembler, SurvivesDamagedPackets) {
  for (const Protocol protocol : {Protocol::v1, Protocol::v2}) {
    Wire wire({.protocol = protocol, .max_held_packets = 50});
    for (int count = 0; count < 3000; ++count) {
      Messages messages = wire.next(1 + wire.random() % 3000);
      ByteVector& victim = messages[wire.random() % messages.size()];
      victim[wire.random() % std::min<std::size_t>(victim.size(), 48)] =
          static_cast<std::byte>(wire.random());
      if (wire.random() % 8 == 0) victim.resize(wire.random() % 60);
      std::shuffle(messages.begin(), messages.end(), wire.random);
      wire.sink.answer = static_cast<PayloadSink::Answer>(wire.random() % 3);
      wire.deliver(messages);
      wire.pass(wire.random() % 50 * 1ms);
    }
    wire.reassembler.finish();
    EXPECT_EQ(wire.reassembler.next_deadline(), kNoDeadline);
    EXPECT_GT(wire.reassembler.bad_packets(), 0U);
  }
}

}  // namespace
}  // namespace framewire::probe::cdi
