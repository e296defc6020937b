// Which sender stands for which source, and when, on a virtual clock.

#include <gtest/gtest.h>

#include <list>

#include "framewire/framewire.hpp"
#include "simulation/program.hpp"
#include "support/results.hpp"

namespace framewire::simulation {
namespace {

using test::must;

class Sources : public testing::Test {
 protected:
  struct Camera {
    Camera(Sources& test, const std::string& name)
        : program(test.world, test.ports, test.fabric),
          sender(
              must(Sender::open(program.engine(), {.to = {kUrl}, .connection = {.name = name}}))),
          stream(must(sender.add_stream({.name = "video", .format = RawFormat{8}}))) {}

    Program program;
    Sender sender;
    Stream stream;
  };

  static constexpr const char* kUrl = "sim://127.0.0.1:1";

  std::unique_ptr<Camera> start(const std::string& name = "cam1") {
    return std::make_unique<Camera>(*this, name);
  }

  void pass(Duration span) {
    world.run(span, [&] {
      while (auto event = receiver.next()) {
        if (auto* change = std::get_if<StreamEvent>(&*event)) changes.push_back(change->change);
        if (auto* arrival = std::get_if<Arrival>(&*event)) {
          arrival->payload = {};
          last = std::move(*arrival);
        }
      }
    });
  }

  /// The payload that it sends now, which must come as soon as is promised.
  Arrival shoot(Camera& camera) {
    last.reset();
    must(camera.stream.send(must(camera.stream.loan())));
    pass(250ms);
    return std::move(last.value());
  }

  World world{1};
  Ports ports;
  Fabric fabric{
      .capabilities = {.max_packet_bytes = 1024, .window = 8, .needs_registration = true}};
  Program viewing{world, ports, fabric};
  Receiver receiver = must(Receiver::open(viewing.engine(), {.from = {kUrl}}));
  std::optional<Arrival> last;
  std::vector<StreamChange> changes;
};

TEST_F(Sources, ASuccessorIsTheSameSourceHoweverItsPredecessorWent) {
  auto camera = start();
  const Arrival first = shoot(*camera);
  EXPECT_FALSE(first.discontinuity);
  std::list<std::unique_ptr<Camera>> frozen;
  for (std::uint64_t incarnation = 2; incarnation <= 200; ++incarnation) {
    if (incarnation % 3 == 0) camera->program.kill();
    if (incarnation % 3 == 1) frozen.emplace_back(std::move(camera))->program.freeze();
    camera.reset();
    camera = start();
    const Arrival arrival = shoot(*camera);
    ASSERT_EQ(arrival.stream->source, first.stream->source);
    ASSERT_EQ(arrival.stream->incarnation, incarnation);
    ASSERT_TRUE(arrival.discontinuity);
    ASSERT_FALSE(shoot(*camera).discontinuity);
  }
  // What has been forgotten still counts, and holds no memory.
  pass(1s);
  const Status status = receiver.status();
  std::uint64_t delivered = status.forgotten.at(0).delivered;
  for (const StreamStatus& stream : status.streams) delivered += stream.delivered;
  EXPECT_EQ(delivered, 1 + 2 * 199U);
  EXPECT_EQ(status.peers.size(), 65U);
  EXPECT_LE(status.pool_bytes, 64U * 128);
}

TEST_F(Sources, TwoLiveSendersWithOneNameStayTwoSources) {
  const auto one = start();
  const SourceId source = shoot(*one).stream->source;
  const auto other = start();
  EXPECT_NE(shoot(*other).stream->source, source);
  EXPECT_EQ(shoot(*one).stream->source, source);
  EXPECT_EQ(changes, std::vector(2, StreamChange::added));
}

TEST_F(Sources, OneSourcesRestartsCostAnotherNothing) {
  const SourceId away = shoot(*start("cam2")).stream->source;
  for (int life = 0; life < 100; ++life) EXPECT_NE(shoot(*start()).stream->source, away);
  EXPECT_EQ(shoot(*start("cam2")).stream->source, away);
}

TEST_F(Sources, OneThatWakesDisplacesNobodyAndTakesOverWhenItsSuccessorHasLeft) {
  for (const Duration asleep : {Duration(0ms), Duration(2s)}) {
    const auto sleeper = start();
    const SourceId source = shoot(*sleeper).stream->source;
    sleeper->program.freeze();
    changes.clear();
    auto successor = start();
    EXPECT_EQ(shoot(*successor).stream->source, source);
    EXPECT_EQ(changes, (std::vector{StreamChange::superseded, StreamChange::added}));
    pass(asleep);

    sleeper->program.thaw();
    const SourceId lent = shoot(*sleeper).stream->source;
    EXPECT_NE(lent, source);
    EXPECT_EQ(shoot(*successor).stream->source, source);
    successor.reset();
    pass(10ms);
    const Arrival back = shoot(*sleeper);
    EXPECT_EQ(back.stream->source, source);
    EXPECT_EQ(back.sequence, 2U);
    EXPECT_TRUE(back.discontinuity);
    EXPECT_TRUE(receiver.set_tally(lent, {.preview = true}));
    pass(10ms);
    EXPECT_FALSE(sleeper->sender.tally().preview);
  }
}

TEST_F(Sources, TallyFollowsItsSourceToEachSender) {
  const auto first = start();
  const SourceId source = shoot(*first).stream->source;
  must(receiver.set_tally(source, {.programme = true}));
  pass(10ms);
  EXPECT_EQ(first->sender.tally(), Tally{.programme = true});

  world.wire(1).cut = true;
  pass(1s);
  EXPECT_EQ(first->sender.tally(), Tally{});
  must(receiver.set_tally(source, {.preview = true}));
  world.mend(1);
  pass(250ms);
  EXPECT_EQ(first->sender.tally(), Tally{.preview = true});

  first->program.freeze();
  const auto second = start();
  shoot(*second);
  first->program.thaw();
  shoot(*first);
  EXPECT_EQ(second->sender.tally(), Tally{.preview = true});
  EXPECT_EQ(first->sender.tally(), Tally{});
  EXPECT_TRUE(test::fails_with(receiver.set_tally(SourceId{99}, {}), Errc::invalid_argument,
                               "no source 99"));
}

}  // namespace
}  // namespace framewire::simulation
