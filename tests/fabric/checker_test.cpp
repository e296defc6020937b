// Plants a breach of each of the checker's duties, on each fabric, and sees it caught.

#include <rdma/fi_errno.h>
#include <rdma/fi_rma.h>

#include <algorithm>
#include <cstring>

#include "adapters/fabric/endpoint.hpp"
#include "adapters/fabric/offers.hpp"
#include "fabric/polling.hpp"
#include "fabric/steering.hpp"
#include "support/results.hpp"

namespace framewire::detail::fabric {
namespace {

namespace checker = test::checker;
using test::contains;
using test::must;
using test::poll_until;

constexpr std::uint64_t kAnyAccess = FI_SEND | FI_RECV | FI_WRITE | FI_REMOTE_WRITE;

/// An endpoint of the checker, with registered memory and contexts to use on it.
struct Host {
  explicit Host(const std::string& fabric, std::size_t completion_entries = 256) {
    Settings settings;
    settings.provider = "efa";
    settings.fabric = fabric;
    domain = must(Domain::open(must(choose_offer(*library, settings))));
    region.emplace(must(domain->register_memory(memory, kAnyAccess)));
    endpoint = must(Endpoint::open(*domain, {.immediates = completion_entries, .waitable = true}));
  }

  /// Tries until the provider has room.
  template <typename Post>
  static Result<bool> insist(Post post) {
    Result<bool> taken = post();
    while (taken && !*taken) taken = post();
    return taken;
  }

  Result<bool> send(std::size_t bytes, fi_context2* context, void* descriptor, bool more = false) {
    const iovec buffer{memory.data(), bytes};
    return insist(
        [&] { return endpoint->send({{&buffer, 1}, {&descriptor, 1}, context, 0, more}); });
  }
  Result<bool> send(std::size_t bytes) { return send(bytes, fresh(), region->descriptor()); }

  Result<bool> write(const Host& to, std::size_t bytes, std::uint32_t immediate = 0,
                     std::size_t pieces = 1) {
    const std::vector<iovec> buffers(pieces, {memory.data(), bytes});
    std::vector<void*> descriptors(pieces, region->descriptor());
    const Transfer transfer{buffers, descriptors, fresh(), immediate};
    const std::uint64_t address = to.region->remote_address(to.memory.data());
    return insist([&] { return endpoint->write(transfer, address, to.region->key()); });
  }

  /// In the last part of its memory, clear of the writes.
  void offer_receives(std::size_t count) {
    for (; count > 0; --count) {
      const auto buffer = std::span(memory).last(64 * (used_contexts + 1)).first(64);
      must(endpoint->receive(buffer, region->descriptor(), fresh()));
    }
  }

  fi_context2* fresh() { return &contexts.at(used_contexts++); }

  void poll() {
    std::array<Completion, 8> room{};
    const auto batch = endpoint->completions().read(room);
    if (!batch) return errors.push_back(batch.error());
    completed.insert(completed.end(), batch->begin(), batch->end());
  }

  std::shared_ptr<const Library> library = must(Library::load(FRAMEWIRE_CHECKER_PATH));
  std::vector<std::byte> memory = std::vector<std::byte>(9 << 20);
  std::array<fi_context2, 64> contexts{};
  std::size_t used_contexts = 0;
  std::unique_ptr<Domain> domain;
  std::optional<Region> region;
  std::unique_ptr<Endpoint> endpoint;
  std::vector<Completion> completed;
  std::vector<Error> errors;
};

class EfaChecker : public test::Steering<testing::TestWithParam<std::string>> {
 protected:
  EfaChecker() {
    checker::collect_violations(true);
    must(writer.endpoint->set_peer(reader.endpoint->name()));
    must(reader.endpoint->set_peer(writer.endpoint->name()));
  }
  ~EfaChecker() override { EXPECT_EQ(checker::take_violations().size(), 0U); }

  static bool is_direct() { return GetParam() == "efa-direct"; }

  template <typename Done>
  void run_until(Done done) {
    poll_until([&] { return writer.poll(), reader.poll(), done(); });
  }

  static testing::AssertionResult caught(int duty, std::string_view words) {
    const std::vector<checker::Violation> seen = checker::take_violations();
    if (seen.size() == 1 && seen[0].duty == duty) return contains(seen[0].text, words);
    return testing::AssertionFailure()
           << seen.size() << " violations" << (seen.empty() ? "" : ": " + seen[0].text);
  }

  Host writer{GetParam()};
  Host reader{GetParam()};
};

TEST_P(EfaChecker, Duty1BetraysTrustInTheOrderOfWrites) {
  reader.offer_receives(32);
  for (std::uint32_t number = 0; number < 32; ++number) must(writer.write(reader, 1024, number));
  run_until([&] { return reader.completed.size() == 32 && writer.completed.size() == 32; });

  EXPECT_FALSE(std::ranges::is_sorted(reader.completed, {}, &Completion::data));
  EXPECT_FALSE(std::ranges::is_sorted(writer.completed, {}, &Completion::op_context));
  std::ranges::sort(reader.completed, {}, &Completion::data);
  for (std::size_t index = 0; index < 32; ++index) EXPECT_EQ(reader.completed[index].data, index);
}

TEST_P(EfaChecker, Duty1BetraysTrustInTheLastByteOfAWrite) {
  constexpr std::size_t kBytes = 8 << 20;
  const std::span target = std::span(reader.memory).first(kBytes);
  std::ranges::fill(writer.memory, std::byte{1});
  const auto whole = [&] { return std::memcmp(target.data(), writer.memory.data(), kBytes) == 0; };
  reader.offer_receives(16);
  bool torn = false;
  for (std::size_t frames = 1; frames <= 16 && !torn; ++frames) {
    std::memset(target.data(), 0, kBytes);
    must(writer.write(reader, kBytes));
    run_until([&] { return target.back() == std::byte{1}; });
    torn = !whole();
    run_until([&] { return reader.completed.size() == frames; });
    EXPECT_TRUE(whole());
  }
  EXPECT_TRUE(torn);
}

TEST_P(EfaChecker, Duty2CatchesADescriptorThatIsMissingStaleShortOrForOtherAccess) {
  const auto descriptor_for = [&](std::size_t bytes, std::uint64_t access) {
    return must(writer.domain->register_memory(std::span(writer.memory).first(bytes), access));
  };
  void* const stale = descriptor_for(64, FI_SEND).descriptor();
  const Region too_short = descriptor_for(63, FI_SEND);
  const Region for_receives = descriptor_for(64, FI_RECV);
  for (void* descriptor :
       {static_cast<void*>(nullptr), stale, too_short.descriptor(), for_receives.descriptor()}) {
    EXPECT_FALSE(writer.send(64, writer.fresh(), descriptor));
    EXPECT_TRUE(caught(2, "no live descriptor"));
  }
}

TEST_P(EfaChecker, Duty3CatchesAContextThatIsMissingSharedOrTouched) {
  void* const descriptor = writer.region->descriptor();
  EXPECT_FALSE(writer.send(64, nullptr, descriptor));
  EXPECT_TRUE(caught(3, "no context"));

  fi_context2* const context = writer.fresh();
  must(writer.send(64, context, descriptor));
  EXPECT_TRUE(std::ranges::none_of(context->internal, [](void* word) { return word == nullptr; }));
  EXPECT_FALSE(writer.send(64, context, descriptor));
  EXPECT_TRUE(caught(3, "share a context"));

  context->internal[7] = nullptr;
  reader.offer_receives(1);
  run_until([&] { return !writer.completed.empty(); });
  EXPECT_TRUE(caught(3, "context was changed"));
}

TEST_P(EfaChecker, Duty4CatchesWhatIsPastTheDevicesLimits) {
  EXPECT_FALSE(writer.write(reader, 64, 0, 2));
  EXPECT_TRUE(caught(4, "write has too many buffers"));

  const std::vector<iovec> buffers(is_direct() ? 3 : 5, {writer.memory.data(), 8});
  std::vector<void*> descriptors(buffers.size(), writer.region->descriptor());
  EXPECT_FALSE(writer.endpoint->send({buffers, descriptors, writer.fresh()}));
  EXPECT_TRUE(caught(4, "send has too many buffers"));

  const fi_msg wide{buffers.data(), descriptors.data(), 1, 0, writer.fresh(), 1ULL << 32};
  EXPECT_LT(fi_sendmsg(writer.endpoint->get(), &wide, FI_COMPLETION | FI_REMOTE_CQ_DATA), 0);
  EXPECT_TRUE(caught(4, "more than 32 bits"));

  EXPECT_FALSE(writer.write(reader, (1U << 30) + 1));
  EXPECT_TRUE(caught(4, "longer than the device's limit"));

  EXPECT_EQ(static_cast<bool>(writer.send(checker::kMtuBytes + 1)), !is_direct());
  EXPECT_TRUE(!is_direct() || caught(4, "longer than the MTU"));
}

TEST_P(EfaChecker, Duty5FailsAWriteFromAPeerThatIsNotInserted) {
  Host stranger(GetParam());
  Host target(GetParam());
  must(stranger.endpoint->set_peer(target.endpoint->name()));
  stranger.memory[0] = std::byte{1};
  must(stranger.write(target, 64));
  poll_until([&] { return stranger.poll(), target.poll(), !stranger.errors.empty(); });
  EXPECT_TRUE(contains(stranger.errors[0].message(), "efa code 14"));
  EXPECT_EQ(target.memory[0], std::byte{0});
}

TEST_P(EfaChecker, Duty6StallsOnEfaDirectWhenAnImmediateHasUsedUpTheReceive) {
  reader.offer_receives(1);
  must(writer.write(reader, 64));
  run_until([&] { return reader.completed.size() == 1 && writer.completed.size() == 1; });
  EXPECT_EQ(reader.completed[0].op_context, is_direct() ? reader.contexts.data() : nullptr);

  // Of two sends at most one finds a receive, and only the efa fabric keeps the other.
  must(writer.send(64));
  must(writer.send(64));
  int polls = 0;
  run_until([&] { return is_direct() ? ++polls == 1000 : writer.completed.size() == 3; });
  EXPECT_EQ(writer.completed.size(), is_direct() ? 1U : 3U);
  reader.offer_receives(2);
  run_until([&] { return reader.completed.size() == 3 && writer.completed.size() == 3; });
}

TEST_P(EfaChecker, Duty7CatchesAnOverrun) {
  Host cramped(GetParam(), 2);
  Host target(GetParam());
  must(cramped.endpoint->set_peer(target.endpoint->name()));
  for (int count = 0; count < 3; ++count) must(cramped.send(64));
  checker::set_faults({.operation_error = 1});  // So that all three end at once.
  cramped.poll();
  EXPECT_TRUE(caught(7, "overrun"));
}

TEST_P(EfaChecker, Duty7CatchesAnEndpointWithoutAnEventQueue) {
  fid_ep* endpoint = nullptr;
  ASSERT_EQ(fi_endpoint(writer.domain->get(), writer.domain->info().get(), &endpoint, nullptr), 0);
  const Handle<fid_ep> owner(endpoint);
  EXPECT_LT(fi_enable(endpoint), 0);
  EXPECT_TRUE(caught(7, "no event queue"));
}

TEST_P(EfaChecker, Duty7CatchesWhatIsLeftOpenOrTakenAwayEarly) {
  must(writer.send(64, writer.fresh(), writer.region->descriptor(), true));
  writer.poll();
  EXPECT_TRUE(caught(7, "FI_MORE"));

  fi_addr_t peer = 0;
  EXPECT_LT(fi_av_remove(writer.endpoint->addresses(), &peer, 1, 0), 0);
  EXPECT_TRUE(caught(7, "removed with work in flight"));

  EXPECT_LT(fi_close(&writer.region->get()->fid), 0);
  EXPECT_TRUE(caught(7, "closed while it was in use"));

  writer.memory[63] = std::byte{1};
  reader.offer_receives(1);
  run_until([&] { return !writer.completed.empty(); });
  EXPECT_TRUE(caught(7, "reused before it completed"));
}

// The faults of this duty are turned on the adapter itself, in efa_path_test.cpp.
TEST_P(EfaChecker, Duty8RefusesAWaitObject) {
  EXPECT_EQ(writer.endpoint->completions().start_waiting(), -1);
}

INSTANTIATE_TEST_SUITE_P(Fabrics, EfaChecker, testing::Values("efa", "efa-direct"),
                         [](const auto& each) { return each.param == "efa" ? "Efa" : "Direct"; });

}  // namespace
}  // namespace framewire::detail::fabric
