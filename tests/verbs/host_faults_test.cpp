#include "adapters/verbs/verbs_adapter.hpp"
#include "support/locked_memory.hpp"
#include "support/results.hpp"
#include "verbs/path_rig.hpp"
#include "verbs/wire.hpp"

namespace framewire::detail::verbs {
namespace {

using test::contains;
using test::fails_with;
using test::LockedMemoryLimit;
using test::must;

std::string joined(const std::vector<std::string>& lines) {
  std::string text;
  for (const std::string& line : lines) text += line + '\n';
  return text;
}

TEST(VerbsDiagnosis, ListsLibrariesPortsAndGids) {
  const LocalPort local = open_port_on(Side::far).local;
  const auto adapter = make_adapter({});
  EXPECT_TRUE(adapter->is_candidate());
  const AdapterReport report = adapter->diagnose();
  EXPECT_EQ(report.problem, "");
  const std::string details = joined(report.details);
  EXPECT_TRUE(contains(details, "librdmacm: /"));
  EXPECT_TRUE(contains(details, local.port.name() + ": active, MTU "));
  EXPECT_TRUE(contains(details, local.port.name() + ": " + local.entry.describe()));
}

TEST(VerbsDiagnosis, AMissingLibrdmacmLeavesTheAdapterUsable) {
  const AdapterReport report = make_adapter({.librdmacm = "/nowhere"})->diagnose();
  EXPECT_EQ(report.problem, "");
  EXPECT_TRUE(contains(joined(report.details), "cm=1 will not work: cannot load /nowhere"));
}

TEST(VerbsWrongGid, OneThatThePortLacksIsRefusedWithThoseThatItHas) {
  const Result<void> prepared =
      make_adapter({})->prepare(must(Url::parse(url_on(Side::near) + "&gid=255")));
  EXPECT_TRUE(fails_with(prepared, Errc::unavailable, "there is no GID 255; leave gid= out"));
  EXPECT_TRUE(
      fails_with(prepared, Errc::unavailable, open_port_on(Side::near).local.entry.describe()));
}

TEST(VerbsWrongGid, OneThatCannotReachThePeersIsRefusedAtBothEnds) {
  SKIP_OUTSIDE_GUEST();
  PathRig rig;
  RigEnd& from = *must(rig.open(url_on(Side::near) + "&gid=0", Direction::sending, true));
  RigEnd& to = *must(rig.open(url_on(Side::far), Direction::receiving, false));
  rig.introduce(from, to);
  EXPECT_TRUE(fails_with<void>(from.failure.value(), Errc::unsupported,
                               "is IPv6 (fe80::ff:fe00:1) and the peer's is IPv4 (192.0.2.2)"));
  EXPECT_TRUE(fails_with<void>(to.failure.value(), Errc::unsupported, "with device= and gid="));
}

TEST(VerbsLockedMemory, ALowLimitIsNamedWithTheNeedAndTheRemedy) {
  const LockedMemoryLimit limit(4 << 20);
  std::vector<std::byte> pool(6 << 20);
  PathRig rig;
  const PathRig::Pair pair = rig.connect(url_on(Side::near), url_on(Side::far));
  const auto pinned =
      rig.run([&] { return pair.to.path().register_memory({pool}, Access::target); });
  EXPECT_TRUE(fails_with(pinned, Errc::unavailable, "cannot register 6 MiB"));
  EXPECT_TRUE(fails_with(pinned, Errc::unavailable, "limit is 4 MiB, and this process needs 6"));
  EXPECT_TRUE(fails_with(pinned, Errc::unavailable, "ulimit -l unlimited"));
}

TEST(VerbsLockedMemory, ALowLimitShowsInTheDiagnosisAndKeepsABareUrlAway) {
  const LockedMemoryLimit limit(4 << 20);
  const auto adapter = make_adapter({});
  EXPECT_TRUE(contains(adapter->diagnose().problem, "the locked-memory limit is 4 MiB"));
  EXPECT_TRUE(fails_with(adapter->prepare(must(Url::parse("127.0.0.1:1"))), Errc::unavailable,
                         "no room for one stream of HD video"));
  EXPECT_TRUE(adapter->prepare(must(Url::parse("verbs://127.0.0.1:1"))));
}

/// A device of the test's own, since Soft-RoCE does not wholly recover from a link going down.
class VerbsPortEvents : public testing::Test {
 protected:
  static constexpr const char* kUrl = "verbs://127.0.0.1:0?device=spare";

  void SetUp() override {
    SKIP_OUTSIDE_GUEST();
    device.emplace(
        "ip link add spare0 up type dummy && ip addr add 198.51.100.1/24 dev spare0 && "
        "rdma link add spare type rxe netdev spare0",
        "rdma link delete spare && ip link delete spare0");
  }

  std::optional<NetworkChange> device;
  PathRig rig;
};

TEST_F(VerbsPortEvents, APortThatGoesDownEndsIdlePathsAndRefusesNewOnes) {
  const PathRig::Pair pair = rig.connect(kUrl, kUrl);
  run_in_guest("ip link set spare0 down");
  rig.await([&] { return pair.from.failure && pair.to.failure; });
  EXPECT_TRUE(contains(pair.to.failure->message(), "spare port 1"));
  EXPECT_TRUE(fails_with(rig.open(kUrl, Direction::sending, true), Errc::unavailable,
                         "spare port 1 is down; check its cable"));
  EXPECT_TRUE(contains(joined(make_adapter({})->diagnose().details), "spare port 1: down"));
}

TEST_F(VerbsPortEvents, LosingItsAddressEndsAPath) {
  const PathRig::Pair pair = rig.connect(kUrl, kUrl);
  run_in_guest("ip addr del 198.51.100.1/24 dev spare0");
  rig.await([&] { return pair.to.failure.has_value(); });
  EXPECT_TRUE(contains(pair.to.failure->message(), "has lost GID"));
  EXPECT_TRUE(contains(pair.to.failure->message(), "198.51.100.1"));
}

}  // namespace
}  // namespace framewire::detail::verbs
