// The efa adapter on devices of each kind, and under each fault, all played by the checker.

#include "fabric/paths.hpp"
#include "fabric/polling.hpp"
#include "fabric/steering.hpp"
#include "support/locked_memory.hpp"
#include "support/results.hpp"

namespace framewire::test {
namespace {

class EfaPath : public Steering<testing::TestWithParam<std::string>> {
 protected:
  static bool is_direct() { return GetParam() == "efa-direct"; }
  static std::string url(const std::string& options = {}) {
    return "efa://127.0.0.1:1?fabric=" + GetParam() + options;
  }

  PathMaker maker{url(), FRAMEWIRE_CHECKER_PATH};
  std::vector<std::byte> target = std::vector<std::byte>(1 << 16);
};

TEST_P(EfaPath, SaysHowFramesCrossOnEachKindOfDevice) {
  const auto described = [&](const checker::Device& device) {
    checker::set_device(device);
    PathPair pair(maker, target);
    pair.send(100);
    if (pair.sender->capabilities().max_write_bytes > 0) pair.write(target.size(), 7);
    must(pair.settle());
    EXPECT_EQ(pair.sender->describe(), pair.receiver->describe());
    return pair.sender->describe();
  };
  const auto by = [](const std::string& carriage) {
    return GetParam() + " on efa_0-rdm, libfabric 2.4, " + carriage + ", polled";
  };
  EXPECT_EQ(described({}), by("device write"));
  EXPECT_EQ(described({.unsolicited_writes = true}), by("device write"));
  EXPECT_EQ(described({.writes = false}),
            by(is_direct() ? "packets" : "emulated write, by device read"));
  EXPECT_EQ(described({.reads = false, .writes = false}),
            by(is_direct() ? "packets" : "emulated write"));
}

TEST_P(EfaPath, ReportsThePoorerOfTwoDevices) {
  const auto sender = must(maker.sender());
  checker::set_device({.reads = false, .writes = false});
  must(sender->connect(must(maker.receiver())->address()));
  EXPECT_TRUE(contains(sender->describe(), is_direct() ? "packets" : "emulated write"));
}

TEST_P(EfaPath, KeepsWithinTheDevicesLimits) {
  PathMaker greedy(url("&packet=65536&window=1024"), FRAMEWIRE_CHECKER_PATH);
  const detail::Capabilities can = must(greedy.sender())->capabilities();
  EXPECT_EQ(can.max_packet_bytes, is_direct() ? checker::kMtuBytes : 65536);
  EXPECT_EQ(can.max_packet_sources, is_direct() ? 2U : 4U);
  EXPECT_EQ(can.max_write_bytes, 1U << 30);
  EXPECT_EQ(can.max_write_sources, 1U);
  EXPECT_EQ(can.window, 512U);
  EXPECT_TRUE(can.needs_registration);
}

TEST_P(EfaPath, TakesMoreWritesThanItHasReceives) {
  PathPair pair(maker, target);
  for (std::uint32_t tag = 0; tag < 100; ++tag) pair.write(64, tag);
  must(pair.settle());
  EXPECT_EQ(pair.tags.size(), 100U);
  EXPECT_TRUE(pair.packets.empty());
}

TEST_P(EfaPath, RefusesAPeerOnTheOtherFabric) {
  PathMaker other(std::string("efa://127.0.0.1:1?fabric=") + (is_direct() ? "efa" : "efa-direct"),
                  FRAMEWIRE_CHECKER_PATH);
  EXPECT_TRUE(fails_with(must(maker.sender())->connect(must(other.receiver())->address()),
                         Errc::unsupported, "give both the same provider= or fabric="));
}

TEST_P(EfaPath, OnlyEfaDirectMindsWhetherThePeersWritesUseReceives) {
  const auto sender = must(maker.sender());
  checker::set_device({.unsolicited_writes = true});
  const Result<void> connected = sender->connect(must(maker.receiver())->address());
  EXPECT_TRUE(is_direct() ? fails_with(connected, Errc::unsupported, "use fabric=efa")
                          : testing::AssertionResult(static_cast<bool>(connected)));
}

TEST_P(EfaPath, DropsAPacketFromAnEarlierConnection) {
  {
    PathPair earlier(maker, target);
    earlier.send(111);
    must(earlier.settle());
  }
  checker::set_faults({.replay_packet = true});
  PathPair pair(maker, target);
  poll_until([&] { return pair.poll_receiver() && pair.receiver->counters().completions == 1; });
  EXPECT_TRUE(pair.packets.empty());

  // The receive that it used is on offer again, or the last of these would find none.
  for (int count = 0; count < 4; ++count) pair.send(222);
  must(pair.settle());
  EXPECT_EQ(pair.packets, std::vector<std::size_t>(4, 222));
}

TEST_P(EfaPath, DoesNotTakeAnEarlierConnectionsImmediateForItsTag) {
  {
    PathPair earlier(maker, target);
    earlier.write(64, 5);
    must(earlier.settle());
  }
  checker::set_faults({.replay_immediate = true});
  PathPair pair(maker, target);
  poll_until([&] { return pair.poll_receiver() && !pair.tags.empty(); });
  EXPECT_NE(pair.tags[0], 5U);
}

TEST_P(EfaPath, EndsWithTheCauseOfEachDeviceError) {
  struct Case {
    int code;
    Errc kind;
    const char* words;
  };
  for (const auto& [code, kind, words] :
       std::initializer_list<Case>{{1, Errc::disconnected, "canceled"},
                                   {5, Errc::io, "Invalid argument"},
                                   {6, Errc::io, "too long"},
                                   {7, Errc::io, "withdrawn the memory"},
                                   {8, Errc::disconnected, "stopped answering"},
                                   {9, Errc::disconnected, "has gone"},
                                   {10, Errc::io, "a transfer failed"},
                                   {11, Errc::io, "too long"},
                                   {13, Errc::disconnected, "stopped answering"},
                                   {14, Errc::disconnected, "does not know this endpoint"},
                                   {15, Errc::disconnected, "security group"},
                                   {18, Errc::io, "different features"},
                                   {4124, Errc::disconnected, "stopped answering"},
                                   {4126, Errc::disconnected, "stopped answering"}}) {
    checker::set_faults({});
    PathPair pair(maker, target);
    pair.write(64, 0);
    checker::set_faults({.operation_error = code});
    const Result<void> outcome = pair.settle();
    EXPECT_TRUE(fails_with(outcome, kind, words));
    EXPECT_TRUE(fails_with(outcome, kind, "efa code " + std::to_string(code) + ":"));
  }
}

TEST_P(EfaPath, EndsOnAnErrorThatBelongsToNoOperation) {
  PathPair pair(maker, target);
  checker::set_faults({.endpoint_error = 9});
  Result<void> outcome;
  poll_until([&] { return !(outcome = pair.poll_receiver()); });
  EXPECT_TRUE(fails_with(outcome, Errc::disconnected, "an endpoint failed on efa_0-rdm"));
}

TEST_P(EfaPath, NamesTheLockedMemoryLimit) {
  checker::set_device({.pins_memory = true});
  const auto receiver = must(maker.receiver());
  const LockedMemoryLimit limit(16384);
  const auto registered = receiver->register_memory({target}, detail::Access::target);
  for (const char* words : {"cannot register 64", "limit is 16", "ulimit -l"}) {
    EXPECT_TRUE(fails_with(registered, Errc::unavailable, words));
  }
}

TEST_P(EfaPath, TellsAMissingDeviceFromAWrongNameAndALinkThatIsDown) {
  const auto on = [](const char* device) {
    return PathMaker(url("&device=") + device, FRAMEWIRE_CHECKER_PATH).prepare();
  };
  EXPECT_TRUE(on("efa_0"));
  EXPECT_TRUE(fails_with(on("efa_1"), Errc::unavailable, "set device= to one of: efa_0-rdm"));
  checker::set_device({.link_up = false});
  EXPECT_TRUE(fails_with(maker.prepare(), Errc::unavailable, "link of efa_0-rdm is down"));
  checker::set_device({.present = false});
  EXPECT_TRUE(fails_with(maker.prepare(), Errc::unavailable, "EFA device"));
  EXPECT_TRUE(contains(maker.adapter().diagnose().problem, "EFA device"));
}

TEST_P(EfaPath, DiagnosisListsTheDevice) {
  const AdapterReport report = maker.adapter().diagnose();
  EXPECT_EQ(report.name, "efa");
  EXPECT_EQ(report.problem, "");
  ASSERT_EQ(report.details.size(), 3U);
  EXPECT_EQ(report.details[0], "libfabric 2.4 (" FRAMEWIRE_CHECKER_PATH ")");
  EXPECT_EQ(report.details[is_direct() ? 2 : 1],
            "efa_0-rdm, fabric " + GetParam() + ": GID fe80::efa, MTU 8928, device write");
}

INSTANTIATE_TEST_SUITE_P(Fabrics, EfaPath, testing::Values("efa", "efa-direct"),
                         [](const auto& each) { return each.param == "efa" ? "Efa" : "Direct"; });

}  // namespace
}  // namespace framewire::test
