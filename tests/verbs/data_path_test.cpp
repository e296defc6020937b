#include <algorithm>
#include <deque>

#include "support/results.hpp"
#include "verbs/path_rig.hpp"
#include "verbs/wire.hpp"

namespace framewire::detail::verbs {
namespace {

using test::contains;
using test::must;

constexpr std::size_t kLargestWrite = 4 << 20;
constexpr std::size_t kReceiveBytes = 1024;

class VerbsDataPath : public testing::Test {
 protected:
  /// A connection over the fixture's memory.
  struct Link {
    RigEnd& from;
    RigEnd& to;
    const Registration& source;
    RemoteAddress target;
  };

  VerbsDataPath() {
    for (std::size_t index = 0; index < source.size(); index += 61) {
      source[index] = static_cast<std::byte>(index % 251 + 1);
    }
  }

  Link link(std::uint32_t receives_a_lane, const std::string& sender_url = url_on(Side::near)) {
    const PathRig::Pair pair = rig.connect(sender_url, url_on(Side::far));
    return rig.run([&] {
      const Registration& pool = pair.to.pin(packets, Access::packets);
      for (std::uint32_t cookie = 0; cookie < 2 * receives_a_lane; ++cookie) {
        const Lane lane = cookie < receives_a_lane ? Lane::bulk : Lane::express;
        must(pair.to.receiver->post_receive(lane, packet(cookie), pool, cookie));
      }
      return Link{pair.from, pair.to, pair.from.pin(source, Access::source),
                  pair.to.pin(target, Access::target).remote(target.data())};
    });
  }

  std::span<std::byte> packet(std::uint32_t cookie) {
    return std::span(packets).subspan(cookie * kReceiveBytes, kReceiveBytes);
  }

  /// Posts the start of `source` once for each size, tagged with its place. Returns how many went.
  std::size_t post(const Link& link, Lane lane, Operation::Kind kind,
                   const std::vector<std::size_t>& sizes) {
    std::vector<Operation> operations;
    for (const std::size_t size : sizes) {
      const Source& from = lists.emplace_back(std::span(source).first(size), &link.source);
      const auto tag = static_cast<std::uint32_t>(operations.size());
      operations.push_back({kind, {&from, 1}, size, link.target, tag});
    }
    return rig.run([&] { return must(link.from.sender->post(lane, operations)); });
  }

  void await_delivery(const Link& link, Lane lane, std::size_t count) {
    rig.await([&] {
      return link.from.sender->finished(lane) == count && link.to.landed[lane].size() == count;
    });
  }

  bool target_is_untouched() const { return target == std::vector<std::byte>(target.size()); }

  std::vector<std::byte> source = std::vector<std::byte>(kLargestWrite);
  std::vector<std::byte> target = std::vector<std::byte>(kLargestWrite);
  std::vector<std::byte> packets = std::vector<std::byte>(256 * kReceiveBytes);
  std::deque<Source> lists;
  PathRig rig;
};

TEST_F(VerbsDataPath, AChainOfPacketsOfEverySizeAsksForFewCompletions) {
  const Link link = this->link(100);
  std::vector<std::size_t> sizes;
  for (std::size_t index = 1; index <= 100; ++index) sizes.push_back(index * 10);
  ASSERT_EQ(post(link, Lane::bulk, Operation::Kind::packet, sizes), 100U);
  await_delivery(link, Lane::bulk, 100);

  for (std::uint32_t index = 0; index < 100; ++index) {
    EXPECT_EQ(link.to.landed[Lane::bulk][index].cookie_or_tag, index);
    EXPECT_EQ(link.to.landed[Lane::bulk][index].packet_bytes, sizes[index]);
    EXPECT_TRUE(std::equal(source.data(), &source[sizes[index]], packet(index).data()));
  }
  EXPECT_EQ(link.from.path().counters().operations, 100U);
  EXPECT_EQ(link.from.path().counters().completions, 4U);
}

TEST_F(VerbsDataPath, AWriteOfAnySizeIsOneRequestAndOneCompletionAtEachEnd) {
  const Link link = this->link(1);
  std::uint64_t writes = 0;
  for (const std::size_t size : {std::size_t{1}, std::size_t{65536}, kLargestWrite}) {
    post(link, Lane::bulk, Operation::Kind::write, {size});
    await_delivery(link, Lane::bulk, ++writes);
    EXPECT_EQ(link.from.path().counters().operations, writes);
    EXPECT_EQ(link.from.path().counters().completions, writes);
    EXPECT_EQ(link.to.path().counters().completions, writes);
  }
  EXPECT_TRUE(target == source);
}

TEST_F(VerbsDataPath, TakesNoMoreThanItsWindowAndWritesGiveTheirReceivesBack) {
  const Link link = this->link(4);
  const std::uint32_t window = link.from.path().capabilities().window;
  const std::vector<std::size_t> sizes(window + 5, 16);
  ASSERT_EQ(post(link, Lane::bulk, Operation::Kind::write, sizes), window);
  await_delivery(link, Lane::bulk, window);
  EXPECT_EQ(link.to.landed[Lane::bulk].back().cookie_or_tag, window - 1);
}

TEST_F(VerbsDataPath, TheExpressLanePassesAStalledBulkLane) {
  const Link link = this->link(1);
  post(link, Lane::bulk, Operation::Kind::packet, {16, 16});
  post(link, Lane::express, Operation::Kind::packet, {16});
  await_delivery(link, Lane::express, 1);
  EXPECT_LT(rig.run([&] { return link.from.sender->finished(Lane::bulk); }), 2U);
}

TEST_F(VerbsDataPath, SleepsWhileIdleAndIsWokenByTheDevice) {
  const Link link = this->link(1);
  for (std::size_t round = 1; round <= 20; ++round) {
    rig.await([&] { return link.from.asked_for == kNever && link.to.asked_for == kNever; });
    post(link, Lane::express, Operation::Kind::write, {20000});
    await_delivery(link, Lane::express, round);
  }
  EXPECT_EQ(link.to.path().counters().completions, 20U);
}

TEST_F(VerbsDataPath, APacketLongerThanItsReceiveEndsThePathAndSpillsNothing) {
  const Link link = this->link(1);
  post(link, Lane::bulk, Operation::Kind::packet, {2 * kReceiveBytes});
  rig.await([&] { return link.to.failure && link.from.failure; });
  EXPECT_TRUE(link.to.landed[Lane::bulk].empty());
  EXPECT_EQ(std::count(packet(1).begin(), packet(1).end(), std::byte{0}), kReceiveBytes);
}

/// A sender that soon gives up on a receiver that has gone.
std::string impatient_url() {
  return fmt::format("verbs://127.0.0.1:0?device={}&retries=2", device_on(Side::near));
}

TEST_F(VerbsDataPath, ALateWriteFromAnOldConnectionLandsNowhere) {
  const Link old = link(1, impatient_url());
  rig.run([&] { old.to.shut_down(); });
  const Link current = link(1);

  post(old, Lane::bulk, Operation::Kind::write, {4096});
  rig.await([&] { return old.from.failure.has_value(); });
  EXPECT_TRUE(test::fails_with<void>(*old.from.failure, Errc::disconnected, "does not answer"));
  EXPECT_TRUE(target_is_untouched());

  post(current, Lane::bulk, Operation::Kind::write, {4096});
  await_delivery(current, Lane::bulk, 1);
  EXPECT_FALSE(target_is_untouched());
}

TEST_F(VerbsDataPath, AnOldConnectionsKeyOpensNothingThroughANewOne) {
  const Link old = link(1);
  rig.run([&] { old.to.shut_down(); });
  Link current = link(1);
  current.target = old.target;

  post(current, Lane::bulk, Operation::Kind::write, {4096});
  rig.await([&] { return current.from.failure && current.to.failure; });
  EXPECT_TRUE(contains(current.from.failure->message(), "memory that it no longer grants"));
  EXPECT_TRUE(target_is_untouched());
}

TEST_F(VerbsDataPath, ShuttingDownStopsWritesThatAreUnderWay) {
  const Link link = this->link(4, impatient_url());
  post(link, Lane::bulk, Operation::Kind::write, {16, kLargestWrite, kLargestWrite, kLargestWrite});
  rig.await([&] { return !link.to.landed[Lane::bulk].empty(); });
  rig.run([&] {
    link.to.shut_down();
    std::fill(target.begin(), target.end(), std::byte{0});
  });
  // A fast device may have finished them all, so one more is sure to fail.
  rig.await([&] { return link.from.failure || link.from.sender->finished(Lane::bulk) == 4; });
  if (!link.from.failure) post(link, Lane::bulk, Operation::Kind::write, {16});
  rig.await([&] { return link.from.failure.has_value(); });
  EXPECT_TRUE(target_is_untouched());
}

}  // namespace
}  // namespace framewire::detail::verbs
