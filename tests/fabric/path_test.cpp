// What the conformance suite cannot reach from outside, on real providers.

#include <netinet/in.h>

#include <algorithm>
#include <cstring>

#include "adapters/fabric/pacer.hpp"
#include "adapters/fabric/path_address.hpp"
#include "fabric/libraries.hpp"
#include "fabric/paths.hpp"
#include "fabric/polling.hpp"
#include "soft_efa/control.hpp"
#include "support/locked_memory.hpp"
#include "support/results.hpp"

namespace framewire::test {
namespace {

using namespace std::chrono_literals;
using detail::fabric::Pacer;
using detail::fabric::PathAddress;

struct Provider {
  const char* name;
  std::string url;
  enum class Library { system, release2, soft_efa } library = Library::system;
};

class FabricPath : public testing::TestWithParam<Provider> {
 protected:
  void SetUp() override {
    std::string library;
    if (GetParam().library == Provider::Library::soft_efa && !soft_efa::is_present()) {
      GTEST_SKIP() << "this runs under soft-efa";
    }
    if (GetParam().library == Provider::Library::release2) {
      library = libfabric2_path();
      if (library.empty()) GTEST_SKIP() << kNoLibfabric2;
    }
    if (GetParam().url == kVerbsInGuest && std::getenv("FRAMEWIRE_RDMA_GUEST") == nullptr) {
      GTEST_SKIP() << kNoGuest;
    }
    maker.emplace(GetParam().url, library);
  }

  [[nodiscard]] bool target_is_all(std::byte value) const {
    return target[0] == value && std::memcmp(&target[0], &target[1], target.size() - 1) == 0;
  }

  std::optional<PathMaker> maker;
  std::vector<std::byte> target = std::vector<std::byte>(8 << 20);
};

TEST_P(FabricPath, AFrameCostsOneOperationAndOneCompletionASide) {
  PathPair pair(*maker, target);
  std::memset(pair.source.data(), 7, pair.source.size());
  pair.write(target.size(), 0xfedcba98);
  must(pair.settle());
  EXPECT_TRUE(target_is_all(std::byte{7}));
  EXPECT_EQ(pair.tags, std::vector{0xfedcba98});
  EXPECT_EQ(pair.sender->counters().operations, 1U);
  EXPECT_EQ(pair.sender->counters().completions, 1U);
  EXPECT_EQ(pair.receiver->counters().completions, 1U);
}

TEST_P(FabricPath, ALateWriteFromAnOldConnectionLandsNowhere) {
  PathPair old(*maker, target);
  std::memset(old.source.data(), 1, old.source.size());
  old.write(64, 0);
  must(old.settle());
  // The receiver ends with one write under way, and another that it has not seen.
  old.write(target.size(), 1);
  old.write(target.size(), 2);
  for (int polls = 0; polls < 4; ++polls) must(old.poll_sender());
  must(old.poll_receiver());
  old.close_receiver();

  PathPair next(*maker, target);
  std::memset(next.source.data(), 2, next.source.size());
  next.write(target.size(), 3);
  must(next.settle());
  for (int polls = 0; polls < 200 && old.poll_sender(); ++polls) must(next.poll_receiver());
  EXPECT_TRUE(target_is_all(std::byte{2}));
  EXPECT_EQ(next.tags, std::vector{3U});
}

TEST_P(FabricPath, IsDescribedAsItWasAfterItHasEnded) {
  const auto sender = must(maker->sender());
  const std::string description = sender->describe();
  sender->shut_down();
  EXPECT_EQ(sender->describe(), description);
}

TEST_P(FabricPath, RefusesAnAddressThatIsCutShort) {
  const auto sender = must(maker->sender());
  const std::vector<std::byte> whole = must(maker->receiver())->address();
  // An address may end before its last field.
  const std::size_t optional_bytes = 2 + must(PathAddress::decode(whole)).efa_stack.size();
  for (std::size_t size = 0; size < whole.size(); ++size) {
    if (size == whole.size() - optional_bytes) continue;
    EXPECT_TRUE(fails_with(sender->connect(std::span(whole).first(size)), Errc::malformed, "peer"));
  }
}

INSTANTIATE_TEST_SUITE_P(
    Providers, FabricPath,
    testing::Values(
        Provider{"Release2Tcp", "fabric://127.0.0.1:1", Provider::Library::release2},
        Provider{"Release2Shm", "fabric://127.0.0.1:1?provider=shm", Provider::Library::release2},
        Provider{"Net", "fabric://127.0.0.1:1?provider=net"},
        Provider{"Shm", "fabric://127.0.0.1:1?provider=shm"},
        Provider{"Sockets", "fabric://127.0.0.1:1?provider=sockets"},
        Provider{"Verbs", kVerbsInGuest},
        Provider{"Efa", "efa://127.0.0.1:1", Provider::Library::soft_efa},
        Provider{"EfaDirect", "efa://127.0.0.1:1?fabric=efa-direct", Provider::Library::soft_efa}),
    [](const auto& each) { return each.param.name; });

Result<void> prepared(const std::string& url, const std::string& library = {}) {
  return PathMaker(url, library).prepare();
}

TEST(FabricAdapter, NamesTheOptionThatIsWrong) {
  for (const char* option : {"writes=2", "window=3", "window=1025", "packet=1023", "packet=x"}) {
    const std::string name(option, std::strchr(option, '='));
    EXPECT_TRUE(fails_with(prepared(std::string("fabric://127.0.0.1:1?") + option),
                           Errc::invalid_argument, name));
  }
  EXPECT_TRUE(fails_with(prepared("efa://127.0.0.1:1?fabric=direct"), Errc::invalid_argument,
                         "neither efa nor efa-direct"));
}

TEST(FabricAdapter, ListsTheProvidersWhenOneIsMissing) {
  const Result<void> outcome = prepared("fabric://127.0.0.1:1?provider=pigeon");
  EXPECT_TRUE(fails_with(outcome, Errc::unavailable, "no provider \"pigeon\""));
  EXPECT_TRUE(fails_with(outcome, Errc::unavailable, "shm"));
}

TEST(FabricAdapter, SuggestsOnlyProvidersThatItAccepts) {
  const Result<void> outcome = prepared("fabric://127.0.0.1:1?provider=pigeon");
  ASSERT_FALSE(outcome);
  for (const std::string provider : {"tcp;ofi_rxm", "net;ofi_rxm"}) {
    const bool suggested = outcome.error().message().find(provider) != std::string_view::npos;
    EXPECT_EQ(suggested, static_cast<bool>(prepared("fabric://127.0.0.1:1?provider=" + provider)));
  }
}

TEST(FabricAdapter, DiagnosisListsProvidersOrSaysThatTheLibraryIsMissing) {
  const AdapterReport usable = PathMaker("fabric://127.0.0.1:1", "").adapter().diagnose();
  EXPECT_EQ(usable.problem, "");
  EXPECT_EQ(std::ranges::count(usable.details, "provider shm: shm"), 1);

  PathMaker without("fabric://127.0.0.1:1", "/nowhere/libfabric.so.1");
  EXPECT_TRUE(contains(without.adapter().diagnose().problem, "install libfabric"));
  EXPECT_TRUE(fails_with(without.prepare(), Errc::unavailable, "install libfabric"));
}

TEST(FabricAdapter, RefusesAnEndpointOnAnotherHostThanItsPeer) {
  PathMaker maker("fabric://127.0.0.1:1", "");
  PathAddress address = must(PathAddress::decode(must(maker.receiver())->address()));
  address.names[detail::Lane::express][offsetof(sockaddr_in, sin_addr) + 3] = std::byte{2};
  EXPECT_TRUE(fails_with(must(maker.sender())->connect(address.encode()), Errc::malformed,
                         "the peer at 127.0.0.1 has its endpoint at 127.0.0.2"));
}

TEST(FabricOnVerbs, IsRefusedUnlessItIsNamedInFull) {
  if (std::getenv("FRAMEWIRE_RDMA_GUEST") == nullptr) GTEST_SKIP() << kNoGuest;
  const std::string url = kVerbsInGuest;
  EXPECT_TRUE(fails_with(prepared(url.substr(0, url.find(';'))), Errc::unsupported, "verbs://"));
  EXPECT_TRUE(prepared(kVerbsInGuest));
}

TEST(FabricOnVerbs, NamesTheLockedMemoryLimit) {
  if (std::getenv("FRAMEWIRE_RDMA_GUEST") == nullptr) GTEST_SKIP() << kNoGuest;
  PathMaker maker(kVerbsInGuest, "");
  const auto receiver = must(maker.receiver());
  EXPECT_TRUE(contains(receiver->describe(), "device write"));
  std::vector<std::byte> pool(6 << 20);
  const LockedMemoryLimit limit(4 << 20);
  const auto registered = receiver->register_memory({pool}, detail::Access::target);
  for (const char* words : {"cannot register 6 MiB", "limit is 4 MiB", "ulimit -l"}) {
    EXPECT_TRUE(fails_with(registered, Errc::unavailable, words));
  }
}

TEST(FabricAddress, RefusesReleasesThatCannotTalkToEachOther) {
  const auto fit = [](const char* kind, std::uint32_t own, std::uint32_t peer) {
    const PathAddress one{.library_version = own, .kind = kind, .names = {}};
    const PathAddress other{.library_version = peer, .kind = kind, .names = {}};
    return static_cast<bool>(one.check_compatible(other));
  };
  EXPECT_TRUE(fit("efa", FI_VERSION(1, 22), FI_VERSION(2, 5)));
  EXPECT_TRUE(fit("efa", FI_VERSION(2, 6), FI_VERSION(2, 0)));
  EXPECT_FALSE(fit("efa", FI_VERSION(2, 6), FI_VERSION(1, 22)));
  EXPECT_FALSE(fit("efa", FI_VERSION(1, 22), FI_VERSION(2, 6)));
  EXPECT_FALSE(fit("shm", FI_VERSION(2, 5), FI_VERSION(2, 6)));
}

TEST(FabricPacer, OnlyFramesWithoutALullAreABurst) {
  Pacer pacer;
  Instant now(1s);
  const auto frame_after = [&](Duration pause) {
    pacer.note_cargo(detail::Lane::bulk, true, 1 << 20);
    return pacer.is_in_burst(now += pause, true);
  };
  for (int frame = 0; frame < 5; ++frame) EXPECT_FALSE(frame_after(16ms));
  EXPECT_FALSE(frame_after(900us));
  EXPECT_TRUE(frame_after(900us));
  EXPECT_TRUE(pacer.is_in_burst(now += 900us, true));
  EXPECT_TRUE(pacer.is_in_burst(now += 900us, false));
  EXPECT_FALSE(pacer.is_in_burst(now += 900us, true));
}

TEST(FabricPacer, BacksOffAfterAFrameWhateverAudioAndHeartbeatsCome) {
  Pacer pacer;
  const Instant start{1h};
  const auto pause_after = [&](Duration quiet, Pacer::Need need = Pacer::Need::polling) {
    return pacer.next_poll(start + quiet, need) - (start + quiet);
  };
  pacer.note_traffic();
  EXPECT_EQ(pause_after(0ms), 0us);
  EXPECT_EQ(pause_after(1ms), 50us);
  EXPECT_EQ(pause_after(16ms), 250us);
  EXPECT_EQ(pause_after(1s), 2ms);
  EXPECT_EQ(pause_after(1s, Pacer::Need::upkeep), 100ms);

  pacer.note_traffic();
  pacer.note_cargo(detail::Lane::express, true, 28800);
  pacer.note_cargo(detail::Lane::bulk, false, 40);
  EXPECT_EQ(pause_after(2s), 0us);
  EXPECT_EQ(pause_after(2s), 2ms);

  pacer.note_cargo(detail::Lane::bulk, false, 8192);
  EXPECT_EQ(pause_after(3s), 50us);
}

}  // namespace
}  // namespace framewire::test
