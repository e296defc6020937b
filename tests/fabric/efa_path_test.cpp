// The efa adapter's paths, on libfabric's own provider and the software device.

#include "adapters/fabric/path_address.hpp"
#include "fabric/on_soft_efa.hpp"
#include "fabric/paths.hpp"
#include "fabric/polling.hpp"
#include "support/locked_memory.hpp"

namespace framewire::test {
namespace {

using soft_efa::Status;

class EfaPath : public OnSoftEfa {
 protected:
  static bool writes(const PathPair& pair) {
    return pair.sender->capabilities().max_write_bytes > 0;
  }

  /// After this the provider has had its handshake, and has nothing left at the device.
  void warm_up(PathPair& pair) {
    pair.send(1);
    if (writes(pair)) pair.write(1, 0);
    must(pair.settle());
    poll_until([&] {
      must(pair.poll_sender());
      must(pair.poll_receiver());
      return device.counters().unfinished_requests == 0;
    });
  }

  PathMaker maker{url(), ""};
  std::vector<std::byte> target = std::vector<std::byte>(2 << 20);
};

TEST_P(EfaPath, SaysHowFramesCrossAsTheDeviceCountsIt) {
  PathPair pair(maker, target);
  warm_up(pair);
  const soft_efa::Counters before = device.counters();
  if (writes(pair)) pair.write(target.size(), 7);
  must(pair.settle());
  const soft_efa::Counters after = device.counters();

  std::string carriage = writes(pair) ? "emulated write" : "packets";
  if (after.reads > before.reads) carriage = "emulated write, by device read";
  if (after.writes > before.writes) carriage = "device write";
  EXPECT_EQ(after.writes - before.writes, can_write_by_device(GetParam()) ? 1U : 0U);
  EXPECT_EQ(after.written_bytes - before.written_bytes,
            can_write_by_device(GetParam()) ? target.size() : 0);
  const std::string words = GetParam() + " on efa_0-rdm, libfabric " +
                            detail::fabric::describe_version(libfabric_version()) + ", " + carriage;
  for (const std::string& said : {pair.sender->describe(), pair.receiver->describe()}) {
    EXPECT_EQ(said.substr(0, said.find(", polled")), words);
  }
}

TEST_P(EfaPath, KeepsWithinTheDevicesLimits) {
  PathMaker greedy(url("&packet=65536&window=1024"), "");
  PathPair pair(greedy, target);
  const detail::Capabilities can = pair.sender->capabilities();
  EXPECT_EQ(can.max_packet_bytes, is_direct() ? 8928U : 65536U);
  EXPECT_EQ(can.max_packet_sources, is_direct() ? 2U : 4U);
  EXPECT_EQ(can.max_write_bytes, writes(pair) ? 1U << 30 : 0U);
  EXPECT_EQ(can.max_write_sources, 1U);
  EXPECT_EQ(can.window, 1024U);
  EXPECT_TRUE(can.needs_registration);
  pair.send(can.max_packet_bytes);
  must(pair.settle());
  EXPECT_EQ(pair.packets, std::vector<std::size_t>{can.max_packet_bytes});
}

TEST_P(EfaPath, TakesMoreWritesThanItHasReceives) {
  PathPair pair(maker, target);
  if (!writes(pair)) GTEST_SKIP() << "frames cross in packets here";
  for (std::uint32_t tag = 0; tag < 100; ++tag) pair.write(64, tag);
  must(pair.settle());
  EXPECT_EQ(pair.tags.size(), 100U);
  EXPECT_TRUE(pair.packets.empty());
}

TEST_P(EfaPath, RefusesAPeerOnTheOtherFabric) {
  PathMaker other(std::string("efa://127.0.0.1:1?fabric=") + (is_direct() ? "efa" : "efa-direct"),
                  "");
  if (soft_efa_fabrics().size() == 1) {
    EXPECT_TRUE(fails_with(other.prepare(), Errc::unavailable, "has no fabric efa-direct"));
    return;
  }
  EXPECT_TRUE(fails_with(must(maker.sender())->connect(must(other.receiver())->address()),
                         Errc::unsupported, "give both the same provider= or fabric="));
}

TEST_P(EfaPath, APacketThatOutlivesItsConnectionReachesNoSuccessor) {
  // Queue pairs take the lowest free numbers, so this gives both receivers the same ones.
  auto placeholder = must(maker.sender());
  PathPair earlier(maker, target);
  warm_up(earlier);
  device.set_faults({.delays_requests = true});
  earlier.send(111);
  earlier.close_receiver();
  placeholder.reset();

  PathPair pair(maker, target);
  device.reset();
  EXPECT_TRUE(fails_with(earlier.settle(), Errc::disconnected, "has gone"));
  pair.send(222);
  must(pair.settle());
  EXPECT_EQ(pair.packets, std::vector<std::size_t>{222});
}

/// The device's own key stops an earlier connection's traffic. This is for when two keys coincide.
TEST_P(EfaPath, TrafficWithAnotherConnectionsTokenIsNotTakenForItsOwn) {
  using detail::fabric::PathAddress;
  PathPair pair(maker, target);
  const auto set_token = [&](std::uint32_t difference) {
    PathAddress address = must(PathAddress::decode(pair.receiver->address()));
    address.token ^= difference;
    must(pair.sender->connect(address.encode()));
  };
  const auto poll_until_completions = [&](std::uint64_t count) {
    poll_until([&] {
      must(pair.poll_sender());
      must(pair.poll_receiver());
      return pair.receiver->counters().completions == count + (writes(pair) ? 1 : 0);
    });
  };
  set_token(0x100);
  // These use up every receive, unless each is offered again.
  for (int count = 0; count < 4; ++count) pair.send(111);
  if (writes(pair)) pair.write(64, 5);
  poll_until_completions(4);
  set_token(0);
  for (int count = 0; count < 4; ++count) pair.send(222);
  poll_until_completions(8);
  EXPECT_EQ(pair.packets, std::vector<std::size_t>(4, 222));
  EXPECT_EQ(std::ranges::count(pair.tags, 5U), 0);
}

TEST_P(EfaPath, EndsWithTheCauseOfEachDeviceError) {
  struct Case {
    Status status;
    Errc kind;
    const char* advice = "";
  };
  const bool has_device_codes = libfabric_version() > FI_VERSION(1, 15);
  for (const auto& [status, kind, advice] : std::initializer_list<Case>{
           {Status::flushed, Errc::disconnected},
           {Status::internal_error, Errc::io},
           {Status::unsupported_operation, Errc::io},
           {Status::bad_address_handle, Errc::io},
           {Status::bad_local_key, Errc::io},
           {Status::too_long, Errc::io},
           {Status::bad_remote_key, Errc::io, "withdrawn the memory"},
           {Status::aborted_by_peer, Errc::disconnected, "stopped answering"},
           {Status::no_such_queue_pair, Errc::disconnected, "has gone"},
           {Status::too_long_for_peer, Errc::io},
           {Status::unexpected_status, Errc::io},
           {Status::peer_fell_silent, Errc::disconnected, "stopped answering"},
           {Status::unknown_to_peer, Errc::disconnected, "does not know this endpoint"},
           {Status::peer_never_answered, Errc::disconnected, "security group"},
           {Status::feature_mismatch, Errc::io, "different features"}}) {
    // Release 1.15 never writes, and so cannot meet this.
    if (status == Status::feature_mismatch && !has_device_codes) continue;
    const std::string code = "efa code " + std::to_string(static_cast<int>(status)) + ":";
    SCOPED_TRACE(code);
    PathPair pair(maker, target);
    warm_up(pair);
    device.set_faults({.request_error = status});
    pair.send(64);
    const Result<void> outcome = pair.settle();
    device.reset();
    EXPECT_TRUE(fails_with(outcome, kind, advice));
    // For a peer that fell silent, later releases have codes of their own.
    if (has_device_codes && status != Status::peer_fell_silent) {
      EXPECT_TRUE(fails_with(outcome, kind, code));
    }
  }
}

TEST_P(EfaPath, WaitsForAPeerThatHasNoReceivePosted) {
  PathPair pair(maker, target);
  warm_up(pair);
  const std::uint64_t answers = device.counters().not_ready_answers;
  device.set_faults({.has_no_receives = true});
  pair.send(64);
  poll_until([&] {
    must(pair.poll_sender());
    return device.counters().not_ready_answers > answers + 20;
  });
  device.reset();
  must(pair.settle());
  EXPECT_EQ(pair.packets.back(), 64U);
}

TEST_P(EfaPath, EndsOnAnErrorThatBelongsToNoOperation) {
  PathPair pair(maker, target);
  warm_up(pair);
  device.set_faults({.receive_error = Status::internal_error});
  pair.send(64);
  Result<void> outcome;
  poll_until([&] { return !(outcome = pair.poll_receiver()); });
  EXPECT_TRUE(fails_with(outcome, Errc::io, "failed on efa_0-rdm"));
}

TEST_P(EfaPath, NamesTheLockedMemoryLimit) {
  const auto receiver = must(maker.receiver());
  const LockedMemoryLimit limit(16384);
  device.set_faults({.limits_locked_memory = true});
  const auto registered = receiver->register_memory({target}, detail::Access::packets);
  for (const char* words : {"cannot register 2 MiB", "limit is 16", "ulimit -l"}) {
    EXPECT_TRUE(fails_with(registered, Errc::unavailable, words));
  }
}

TEST_P(EfaPath, ListsTheDevicesWhenTheNameIsWrong) {
  EXPECT_TRUE(PathMaker(url("&device=efa_0"), "").prepare());
  EXPECT_TRUE(fails_with(PathMaker(url("&device=efa_1"), "").prepare(), Errc::unavailable,
                         "set device= to one of: efa_0-rdm"));
}

TEST_P(EfaPath, DiagnosisListsTheDevice) {
  const AdapterReport report = maker.adapter().diagnose();
  EXPECT_EQ(report.name, "efa");
  EXPECT_EQ(report.problem, "");
  ASSERT_GT(report.details.size(), soft_efa_fabrics().size());
  EXPECT_TRUE(contains(report.details[0], detail::fabric::describe_version(libfabric_version())));
  const std::string& line = report.details[is_direct() ? 2 : 1];
  EXPECT_TRUE(contains(line, "efa_0-rdm, fabric " + GetParam() + ": GID fe80::"));
  // Some releases take their own headers off the device's 8928 bytes.
  EXPECT_TRUE(contains(line, is_direct() ? ", MTU 8928" : ", MTU 8"));
  EXPECT_EQ(static_cast<bool>(contains(line, "device write")), can_write_by_device(GetParam()));
}

FRAMEWIRE_ON_SOFT_EFA(EfaPath);

// libfabric looks at a device once, so each of these has a process to itself.

TEST(EfaDevice, ThatIsMissingIsNamed) {
  if (soft_efa::is_present() || std::getenv("FRAMEWIRE_TEST_EFA") != nullptr) {
    GTEST_SKIP() << "there is a device";
  }
  PathMaker maker("efa://127.0.0.1:1", "");
  EXPECT_FALSE(maker.adapter().is_candidate());
  EXPECT_TRUE(fails_with(maker.prepare(), Errc::unavailable, "no EFA device"));
  EXPECT_TRUE(contains(maker.adapter().diagnose().problem, "no EFA device"));
}

TEST(EfaDevice, IsRefusedToTheReleaseThatUsesFreedMemory) {
  if (!soft_efa::is_present() || libfabric_version() != FI_VERSION(1, 17)) {
    GTEST_SKIP() << "this is for libfabric 1.17 under soft-efa";
  }
  EXPECT_TRUE(fails_with(PathMaker("efa://127.0.0.1:1", "").prepare(), Errc::unsupported, "1.17"));
  EXPECT_EQ(soft_efa::control().counters().most_registered_bytes, 0U);
}

TEST(EfaDevice, WhoseLinkIsDownIsNamed) {
  if (std::getenv("SOFT_EFA_LINK") == nullptr) GTEST_SKIP() << "the link is not down";
  EXPECT_TRUE(fails_with(PathMaker("efa://127.0.0.1:1", "").prepare(), Errc::unavailable,
                         "link of efa_0-rdm is down"));
}

}  // namespace
}  // namespace framewire::test
