#include <functional>

#include "adapters/verbs/faults.hpp"
#include "adapters/verbs/route.hpp"
#include "support/results.hpp"
#include "verbs/gids.hpp"

namespace framewire::detail::verbs {
namespace {

using test::fails_with;
using test::must;

PathAddress roce_address() {
  PathAddress address{.mtu_bytes = 4096,
                      .gid = gid("198.51.100.1"),
                      .cm_ip = gid("198.51.100.2"),
                      .cm_port = 0x1234,
                      .token = 0x0102030405060708};
  address.lanes[Lane::bulk] = {0x11, 0xabcdef};
  address.lanes[Lane::express] = {0x12, 0x000001};
  return address;
}

PathAddress infiniband_address(std::uint16_t lid, const std::string& port_gid) {
  PathAddress address = roce_address();
  address.fabric = Fabric::infiniband;
  address.needs_global_route = false;
  address.lid = lid;
  address.gid = gid(port_gid);
  return address;
}

TEST(VerbsAddress, KeepsItsEncoding) {
  std::string hex;
  for (const std::byte byte : roce_address().encode()) hex += fmt::format("{:02x}", int(byte));
  EXPECT_EQ(hex,
            "020100100000"
            "00000000000000000000ffffc6336401"
            "11000000efcdab001200000001000000"
            "00000000000000000000ffffc6336402"
            "34120807060504030201");
}

TEST(VerbsAddress, DecodesWithFieldsAppendedButNotWithAnyCutOff) {
  std::vector<std::byte> bytes = roce_address().encode();
  for (std::size_t length = 0; length < bytes.size(); ++length) {
    EXPECT_TRUE(
        fails_with(PathAddress::decode(std::span(bytes).first(length)), Errc::malformed, "length"));
  }
  bytes.push_back(std::byte{7});
  EXPECT_EQ(must(PathAddress::decode(bytes)), roce_address());
}

TEST(VerbsAddress, RefusesValuesThatNoDeviceHas) {
  const auto decode_with = [](const std::function<void(PathAddress&)>& change) {
    PathAddress address = roce_address();
    change(address);
    return PathAddress::decode(address.encode());
  };
  EXPECT_TRUE(fails_with(decode_with([](PathAddress& address) { address.fabric = Fabric{3}; }),
                         Errc::malformed, "fabric: 3"));
  EXPECT_TRUE(fails_with(decode_with([](PathAddress& address) { address.mtu_bytes = 1500; }),
                         Errc::malformed, "MTU: 1500"));
  for (const LaneAddress lane : {LaneAddress{1, 0}, {1U << 24U, 0}, {2, 1U << 24U}}) {
    EXPECT_TRUE(
        fails_with(decode_with([&](PathAddress& address) { address.lanes[Lane::express] = lane; }),
                   Errc::malformed, "impossible"));
  }
}

TEST(VerbsAddress, AGreetingSurvivesPaddingAndNamesARealLane) {
  std::vector<std::byte> bytes = Greeting{42, Lane::express}.encode();
  bytes.resize(56);
  EXPECT_EQ(must(Greeting::decode(bytes)).token, 42U);
  EXPECT_EQ(must(Greeting::decode(bytes)).lane, Lane::express);
  EXPECT_FALSE(Greeting::decode(Greeting{42, Lane{2}}.encode()));
  EXPECT_FALSE(Greeting::decode({}));
}

TEST(VerbsRoute, RoceNamesBothGidsAndTakesTheSmallerMtu) {
  PathAddress peer = roce_address();
  peer.mtu_bytes = 1024;
  peer.gid = gid("198.51.100.7");
  peer.lanes[Lane::express] = {0x99, 0x77};
  LocalPort local;
  local.entry.index = 3;
  const Route route = must(direct_route(local, roce_address(), peer, Lane::express));
  EXPECT_EQ(route.mtu_bytes, 1024U);
  EXPECT_EQ(route.peer_number, 0x99U);
  EXPECT_EQ(route.first_sequence_in, 0x77U);
  EXPECT_EQ(route.first_sequence_out, 1U);
  EXPECT_EQ(route.path.is_global, 1);
  EXPECT_EQ(route.path.grh.sgid_index, 3);
  EXPECT_EQ(route.path.grh.dgid.raw[15], 7);
}

TEST(VerbsRoute, InfiniBandGoesByLidUnlessAPortInsistsOnGids) {
  const PathAddress own = infiniband_address(4, "fe80::1");
  PathAddress peer = infiniband_address(5, "fe80::2");
  EXPECT_EQ(must(direct_route({}, own, peer, Lane::bulk)).path.dlid, 5);
  EXPECT_EQ(must(direct_route({}, own, peer, Lane::bulk)).path.is_global, 0);
  peer.needs_global_route = true;
  EXPECT_EQ(must(direct_route({}, own, peer, Lane::bulk)).path.is_global, 1);
  EXPECT_TRUE(fails_with(direct_route({}, own, infiniband_address(5, "fec0::2"), Lane::bulk),
                         Errc::unsupported, "another InfiniBand subnet; add cm=1"));
}

TEST(VerbsRoute, EndsOnDifferentFabricsAreRefused) {
  EXPECT_TRUE(fails_with(require_same_fabric(roce_address(), infiniband_address(5, "fe80::2")),
                         Errc::unsupported, "is RoCE v2 and the peer's is InfiniBand"));
}

TEST(VerbsCmEvents, EachFailureEndsTheConnectionInItsOwnWords) {
  const std::vector<std::pair<rdma_cm_event_type, std::string_view>> failures{
      {RDMA_CM_EVENT_ADDR_ERROR, "cannot find 198.51.100.1 (Connection timed out)"},
      {RDMA_CM_EVENT_ROUTE_ERROR, "has no route to"},
      {RDMA_CM_EVENT_UNREACHABLE, "gets no answer from"},
      {RDMA_CM_EVENT_CONNECT_ERROR, "cannot connect to"},
      {RDMA_CM_EVENT_REJECTED, "was turned away by"},
      {RDMA_CM_EVENT_DISCONNECTED, "the peer closed"},
      {RDMA_CM_EVENT_TIMEWAIT_EXIT, "the peer closed"},
      {RDMA_CM_EVENT_ADDR_CHANGE, "moved to another RDMA port"},
      {RDMA_CM_EVENT_DEVICE_REMOVAL, "has been removed"}};
  for (const auto& [type, words] : failures) {
    const Result<void> judged = judge_cm_event(type, -ETIMEDOUT, gid("198.51.100.1"));
    ASSERT_FALSE(judged) << words;
    EXPECT_TRUE(test::contains(judged.error().message(), words));
  }
}

}  // namespace
}  // namespace framewire::detail::verbs
