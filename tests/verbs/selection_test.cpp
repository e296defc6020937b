#include "adapters/verbs/selection.hpp"

#include <net/if_arp.h>
#include <netpacket/packet.h>

#include <cstring>

#include "adapters/verbs/ipoib.hpp"
#include "support/results.hpp"
#include "verbs/gids.hpp"

namespace framewire::detail::verbs {
namespace {

using test::fails_with;
using test::must;

GidEntry roce(std::uint8_t index, Fabric fabric, const std::string& ip) {
  return {index, gid(ip), fabric, {{gid(ip), 2}}};
}

/// The table of a typical card, which lists each address under both versions of RoCE.
Port ethernet_port(const std::string& device, const std::string& ip) {
  return {.device = device,
          .state = PortState::active,
          .gids = {roce(0, Fabric::roce_v1, "fe80::1"), roce(1, Fabric::roce_v2, "fe80::1"),
                   roce(2, Fabric::roce_v1, ip), roce(3, Fabric::roce_v2, ip)}};
}

class VerbsSelection : public testing::Test {
 protected:
  Result<LocalPort> select(const PortChoice& choice, const std::string& local) const {
    return select_port(ports, choice, gid(local));
  }

  std::vector<Port> ports{
      ethernet_port("mlx5_0", "198.51.100.1"),
      ethernet_port("mlx5_1", "198.51.100.2"),
      {.device = "ib", .number = 1, .state = PortState::unmanaged},
      {.device = "ib",
       .number = 2,
       .state = PortState::active,
       .gids = {{0, gid("fe80::9"), Fabric::infiniband, {{gid("203.0.113.9"), 7}}}}}};
};

TEST_F(VerbsSelection, TakesTheRoceV2GidOfTheConnectionsAddress) {
  const LocalPort chosen = must(select({}, "198.51.100.2"));
  EXPECT_EQ(chosen.port.name(), "mlx5_1 port 1");
  EXPECT_EQ(chosen.entry.describe(), "GID 3 (RoCE v2, 198.51.100.2)");
}

TEST_F(VerbsSelection, FindsAnInfiniBandPortByItsIpoibAddress) {
  const LocalPort chosen = must(select({}, "203.0.113.9"));
  EXPECT_EQ(chosen.port.name(), "ib port 2");
  EXPECT_EQ(chosen.entry.describe(), "GID 0 (InfiniBand, fe80::9, IPoIB 203.0.113.9)");
  EXPECT_EQ(chosen.address->ip, gid("203.0.113.9"));
}

TEST_F(VerbsSelection, ANamedDeviceServesAControlChannelOnAnotherNetwork) {
  EXPECT_EQ(must(select({.device = "mlx5_1"}, "127.0.0.1")).entry.index, 3);
  EXPECT_EQ(must(select({.device = "mlx5_1"}, "198.51.100.1")).port.device, "mlx5_1");
  EXPECT_EQ(must(select({.device = "ib"}, "127.0.0.1")).port.number, 2);
}

TEST_F(VerbsSelection, ANamedGidIsTakenFromThePortWithTheAddress) {
  const LocalPort chosen = must(select({.gid_index = 0}, "198.51.100.2"));
  EXPECT_EQ(chosen.port.device, "mlx5_1");
  EXPECT_EQ(chosen.entry.describe(), "GID 0 (RoCE v1, fe80::1)");
}

TEST_F(VerbsSelection, DoesNotGuessADeviceForAnAddressThatNoneHas) {
  const Result<LocalPort> chosen = select({}, "127.0.0.1");
  EXPECT_TRUE(fails_with(chosen, Errc::unavailable, "this connection's address, 127.0.0.1"));
  EXPECT_TRUE(fails_with(chosen, Errc::unavailable, "mlx5_1 port 1 GID 3 (RoCE v2, 198.51.100.2)"));
}

TEST_F(VerbsSelection, EachWrongChoiceListsTheRightOnes) {
  EXPECT_TRUE(fails_with(select({.device = "mlx4_0"}, "::1"), Errc::unavailable,
                         "no RDMA device \"mlx4_0\"; set device= to one of: mlx5_0 port 1, "));
  EXPECT_TRUE(fails_with(select({.device = "ib", .port = 3}, "::1"), Errc::unavailable,
                         "no RDMA port 3; set port= to one of"));
  EXPECT_TRUE(fails_with(select({.gid_index = 9}, "198.51.100.2"), Errc::unavailable,
                         "no GID 9; leave gid= out, or set it to one of: mlx5_1 port 1 GID 0"));
}

TEST_F(VerbsSelection, APortThatIsDownIsNotReplacedByAnother) {
  ports[1].state = PortState::down;
  EXPECT_TRUE(fails_with(select({}, "198.51.100.2"), Errc::unavailable, "mlx5_1 port 1 is down"));
}

TEST_F(VerbsSelection, AnInfiniBandPortWithoutASubnetManagerSaysSo) {
  EXPECT_TRUE(fails_with(select({.device = "ib", .port = 1}, "::1"), Errc::unavailable,
                         "start a subnet manager"));
}

/// As the C library makes them: with room for a link address of more than eight bytes.
struct LongLinkAddress {
  sockaddr_ll start{};
  std::array<std::uint8_t, 16> rest{};

  LongLinkAddress(int interface_index, const Gid& port_gid) {
    start.sll_family = AF_PACKET;
    start.sll_ifindex = interface_index;
    start.sll_hatype = ARPHRD_INFINIBAND;
    start.sll_halen = 20;
    std::memcpy(&start.sll_addr[4], port_gid.bytes.data(), 4);
    std::memcpy(rest.data(), &port_gid.bytes[4], 12);
  }
};

TEST(VerbsIpoib, MatchesInterfacesAndTheirAliasesToThePortsGuid) {
  const LongLinkAddress ours(4, gid("fe80::9"));
  const LongLinkAddress other(5, gid("fe80::a"));
  const std::array ips{*SocketAddress::numeric("203.0.113.1", 0),
                       *SocketAddress::numeric("203.0.113.2", 0),
                       *SocketAddress::numeric("2001:db8::3", 0)};
  std::vector<std::pair<std::string, const void*>> entries{
      {"tun0", nullptr},     {"ib0", &ours},          {"ib1", &other},
      {"ib1", ips[0].get()}, {"ib0:1", ips[1].get()}, {"ib0", ips[2].get()}};
  std::vector<ifaddrs> list(entries.size());
  for (std::size_t index = 0; index < list.size(); ++index) {
    list[index].ifa_next = index + 1 < list.size() ? &list[index + 1] : nullptr;
    list[index].ifa_name = entries[index].first.data();
    list[index].ifa_addr = static_cast<sockaddr*>(const_cast<void*>(entries[index].second));
  }

  const std::vector<InterfaceAddress> found = ipoib_addresses(list.data(), gid("fec0::9"));
  ASSERT_EQ(found.size(), 2U);
  EXPECT_EQ(found[0].ip.to_string(), "203.0.113.2");
  EXPECT_EQ(found[1].ip.to_string(), "2001:db8::3");
  EXPECT_EQ(found[1].interface_index, 4U);
}

}  // namespace
}  // namespace framewire::detail::verbs
