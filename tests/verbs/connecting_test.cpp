#include <tuple>

#include "support/results.hpp"
#include "verbs/path_rig.hpp"
#include "verbs/wire.hpp"

namespace framewire::detail::verbs {
namespace {

using test::contains;
using test::fails_with;
using test::must;

std::string way_on(Side side, bool with_cm, std::string_view more = "") {
  return url_on(side) + (with_cm ? "&cm=1" : "") + std::string(more);
}

/// Whether the sender has cm=1, whether the receiver has, and whether the sender dials.
class VerbsWays : public testing::TestWithParam<std::tuple<bool, bool, bool>> {};

TEST_P(VerbsWays, ConnectAndCarryAWriteInEachLane) {
  const auto [sender_cm, receiver_cm, sender_dials] = GetParam();
  std::vector<std::byte> source(10000, std::byte{7});
  std::vector<std::byte> target(source.size());
  PathRig rig;
  const PathRig::Pair pair = rig.connect(way_on(Side::near, sender_cm, "&dscp=26"),
                                         way_on(Side::far, receiver_cm, "&mtu=512"), sender_dials);
  Source whole{source};
  rig.run([&] {
    whole.registration = &pair.from.pin(source, Access::source);
    const Registration& slot = pair.to.pin(target, Access::target);
    const Operation write{Operation::Kind::write, {&whole, 1}, 10000, slot.remote(target.data())};
    for (const Lane lane : kLanes) {
      must(pair.to.receiver->post_receive(lane, target, slot, 0));
      must(pair.from.sender->post(lane, {&write, 1}));
    }
  });
  rig.await([&] { return pair.to.path().counters().completions == 2; });

  EXPECT_TRUE(target == source);
  for (RigEnd* end : {&pair.from, &pair.to}) {
    const std::string description = end->path().describe();
    EXPECT_TRUE(contains(description, "MTU 512"));
    EXPECT_EQ(description.ends_with("rdma_cm"), sender_cm || receiver_cm) << description;
  }
}

INSTANTIATE_TEST_SUITE_P(Verbs, VerbsWays,
                         testing::Combine(testing::Bool(), testing::Bool(), testing::Bool()));

std::string states_of(const RigEnd& end, std::string_view lane) {
  const std::string lead = fmt::format("rdma_cm: the {} lane is ", lane);
  std::string states;
  for (const std::string& line : end.log) {
    if (line.starts_with(lead)) states += line.substr(lead.size()) + ';';
  }
  return states;
}

TEST(VerbsCm, ReportsEachStateOnceAndThePeersDeparture) {
  PathRig rig;
  const PathRig::Pair pair = rig.connect(way_on(Side::near, true), way_on(Side::far, true));
  rig.run([&] { pair.from.shut_down(); });
  rig.await([&] { return pair.to.failure.has_value(); });
  EXPECT_TRUE(fails_with<void>(*pair.to.failure, Errc::disconnected, "the peer closed"));
  for (const char* lane : {"bulk", "express"}) {
    EXPECT_EQ(states_of(pair.from, lane),
              "resolving its address;resolving its route;calling;established;");
    EXPECT_EQ(states_of(pair.to, lane), "answering;established;");
  }
}

TEST(VerbsCm, TurnsAwayACallForAnotherConnectionAndStillTakesItsOwn) {
  PathRig rig;
  RigEnd& listener = *must(rig.open(way_on(Side::far, true), Direction::receiving, false));
  RigEnd& stale = *must(rig.open(way_on(Side::near, true), Direction::sending, true));
  RigEnd& peer = *must(rig.open(way_on(Side::near, true), Direction::sending, true));
  rig.run([&] {
    listener.connect(peer.path().address());
    PathAddress earlier = must(PathAddress::decode(listener.path().address()));
    ++earlier.token;
    stale.connect(earlier.encode());
  });
  rig.await([&] { return stale.failure.has_value(); });
  EXPECT_TRUE(contains(stale.failure->message(), "was turned away"));

  rig.run([&] { peer.connect(listener.path().address()); });
  rig.await([&] { return peer.connected && listener.connected; });
}

TEST(VerbsConnecting, FindsTheDeviceFromTheControlChannelsAddress) {
  const LocalPort expected = open_port_on(Side::far).local;
  if (!expected.address) GTEST_SKIP() << "the device has no IP address";
  PathRig rig;
  RigEnd& end =
      *must(rig.open("verbs://:0", Direction::receiving, false, expected.address->ip.to_string()));
  EXPECT_TRUE(end.path().describe().starts_with(expected.port.name())) << end.path().describe();
  EXPECT_TRUE(fails_with(rig.open("verbs://:0", Direction::receiving, false, "127.0.0.1"),
                         Errc::unavailable, "no RDMA port has this connection's address"));
}

TEST(VerbsConnecting, ConnectsOverIpv6ByBothWays) {
  SKIP_OUTSIDE_GUEST();
  // Both ends are on one device, since the guest routes its own IPv6 addresses over loopback.
  const NetworkChange address("ip addr add 2001:db8::1/64 dev veth0 nodad",
                              "ip addr del 2001:db8::1/64 dev veth0");
  for (const char* url : {"verbs://:0", "verbs://:0?cm=1"}) {
    PathRig rig;
    RigEnd& from = *must(rig.open(url, Direction::sending, true, "2001:db8::1"));
    RigEnd& to = *must(rig.open(url, Direction::receiving, false, "2001:db8::1"));
    rig.introduce(from, to);
    EXPECT_TRUE(from.connected && to.connected) << (from.failure ? from.failure->message() : url);
  }
}

}  // namespace
}  // namespace framewire::detail::verbs
