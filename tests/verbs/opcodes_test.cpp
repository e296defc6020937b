#include <poll.h>

#include <algorithm>
#include <cstring>

#include "adapters/verbs/route.hpp"
#include "support/results.hpp"
#include "verbs/wire.hpp"

namespace framewire::detail::verbs {
namespace {

using test::must;

constexpr unsigned kAnyRemoteAccess =
    IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_ATOMIC;
constexpr SendFlags kSignalled{.signalled = true};

/// A queue pair with a page of registered memory.
struct Station {
  explicit Station(Side side) : port(open_port_on(side)) {}

  [[nodiscard]] PathAddress address() const {
    PathAddress address{.fabric = port.local.entry.fabric,
                        .needs_global_route = port.local.port.needs_global_route,
                        .mtu_bytes = 1024,
                        .lid = port.local.port.lid,
                        .gid = port.local.entry.gid};
    address.lanes[Lane::bulk].queue_pair = pair.number();
    return address;
  }

  void connect(const Station& peer) {
    must(pair.connect(must(direct_route(port.local, address(), peer.address(), Lane::bulk)),
                      kPatientRetry));
  }

  ibv_sge entry(std::size_t offset, std::size_t length) const {
    return region->entry(std::span(memory).subspan(offset, length));
  }
  ibv_sge put(std::size_t offset, std::string_view text) {
    std::memcpy(&memory[offset], text.data(), text.size());
    return entry(offset, text.size());
  }
  RemoteAddress at(std::size_t offset) const { return region->remote(&memory[offset]); }
  std::string_view text(std::size_t offset, std::size_t length) const {
    return {reinterpret_cast<const char*>(&memory[offset]), length};
  }
  std::uint64_t& word(std::size_t offset) {
    return *reinterpret_cast<std::uint64_t*>(&memory[offset]);
  }

  void post(const Verb& verb, const ibv_sge& local, SendFlags flags = kSignalled) {
    Chain chain(1, 1);
    chain.add(0, verb, flags);
    chain.gather(local);
    must(pair.post(chain));
  }
  void receive(std::uint64_t id, std::vector<ibv_sge> entries) {
    must(pair.post_receive(id, entries));
  }

  bool has_completion() {
    std::array<ibv_wc, 1> room{};
    return !must(completions.poll(room)).empty();
  }

  /// Sleeps on the completion channel until there is one.
  ibv_wc next_completion() {
    for (std::array<ibv_wc, 1> room{};;) {
      must(completions.arm());
      if (!must(completions.poll(room)).empty()) return room[0];
      pollfd wake_up{channel.descriptor(), POLLIN, 0};
      if (::poll(&wake_up, 1, std::chrono::milliseconds(kPatience).count()) != 1) {
        throw std::runtime_error("no completion came");
      }
      EXPECT_EQ(channel.next_wake_up(), completions.get());
    }
  }

  OpenPort port;
  alignas(8) std::array<std::byte, 4096> memory{};
  ProtectionDomain domain = must(ProtectionDomain::create(port.device));
  std::unique_ptr<MemoryRegion> region =
      must(domain.pin(memory, IBV_ACCESS_LOCAL_WRITE | kAnyRemoteAccess));
  CompletionChannel channel = must(CompletionChannel::create(port.device));
  CompletionQueue completions = must(CompletionQueue::create(port.device, channel, 16));
  QueuePair pair = must(QueuePair::create(domain, completions, {8, 8, 2, 2, kAnyRemoteAccess}));
};

class VerbsOpcodes : public testing::Test {
 protected:
  VerbsOpcodes() {
    near.connect(far);
    far.connect(near);
  }

  void complete(const Verb& verb, const ibv_sge& local) {
    near.post(verb, local);
    EXPECT_EQ(near.next_completion().status, IBV_WC_SUCCESS);
  }

  Station near{Side::near};
  Station far{Side::far};
};

TEST_F(VerbsOpcodes, SendGathersAndTheReceiveScatters) {
  far.receive(7, {far.entry(0, 3), far.entry(100, 100)});
  Chain chain(1, 3);
  chain.add(1, Send{}, kSignalled);
  for (const ibv_sge& entry : {near.put(50, "frame"), near.put(9, ""), near.put(0, "wire")}) {
    chain.gather(entry);
  }
  must(near.pair.post(chain));

  const ibv_wc received = far.next_completion();
  EXPECT_EQ(received.wr_id, 7U);
  EXPECT_EQ(received.byte_len, 9U);
  EXPECT_EQ(immediate_of(received), std::nullopt);
  EXPECT_EQ(far.text(0, 3), "fra");
  EXPECT_EQ(far.text(100, 6), "mewire");
}

TEST_F(VerbsOpcodes, SendCarriesAnImmediate) {
  far.receive(0, {far.entry(0, 16)});
  complete(Send{0x01020304}, near.put(0, "tally"));
  EXPECT_EQ(immediate_of(far.next_completion()), 0x01020304U);
  EXPECT_EQ(far.text(0, 5), "tally");
}

TEST_F(VerbsOpcodes, WriteLandsUnannounced) {
  far.receive(0, {far.entry(0, 16)});
  complete(Write{far.at(200)}, near.put(0, "frame"));
  // Only a completion at the target says that the bytes may be read there.
  complete(Send{1}, near.put(0, "done"));
  EXPECT_EQ(immediate_of(far.next_completion()), 1U);
  EXPECT_EQ(far.text(200, 5), "frame");
}

TEST_F(VerbsOpcodes, WriteWithAnImmediateUsesUpAReceiveButNotItsBuffer) {
  far.receive(3, {far.put(0, "untouched")});
  complete(Write{far.at(200), 0xfffffffe}, near.put(0, "frame"));
  const ibv_wc received = far.next_completion();
  EXPECT_EQ(received.opcode, IBV_WC_RECV_RDMA_WITH_IMM);
  EXPECT_EQ(received.wr_id, 3U);
  EXPECT_EQ(immediate_of(received), 0xfffffffeU);
  EXPECT_EQ(far.text(200, 5), "frame");
  EXPECT_EQ(far.text(0, 9), "untouched");
}

TEST_F(VerbsOpcodes, ReadFetchesThePeersBytes) {
  far.put(64, "remote");
  complete(Read{far.at(64)}, near.entry(0, 6));
  EXPECT_EQ(near.text(0, 6), "remote");
}

TEST_F(VerbsOpcodes, FetchAndAddReturnsTheOldValue) {
  far.word(8) = 40;
  complete(FetchAndAdd{far.at(8), 2}, near.entry(0, 8));
  EXPECT_EQ(near.word(0), 40U);
  EXPECT_EQ(far.word(8), 42U);
}

TEST_F(VerbsOpcodes, CompareAndSwapSwapsOnlyOnAMatch) {
  far.word(8) = 5;
  complete(CompareAndSwap{far.at(8), 4, 9}, near.entry(0, 8));
  EXPECT_EQ(far.word(8), 5U);
  complete(CompareAndSwap{far.at(8), 5, 9}, near.entry(0, 8));
  EXPECT_EQ(near.word(0), 5U);
  EXPECT_EQ(far.word(8), 9U);
}

TEST_F(VerbsOpcodes, AnInlineSendNeedsNoKeyAndIsCopiedAtOnce) {
  std::string unregistered = "inline";
  if (near.pair.max_inline_bytes() < unregistered.size()) GTEST_SKIP() << "it has no inline sends";
  near.post(Send{}, {reinterpret_cast<std::uintptr_t>(unregistered.data()), 6, 0},
            {.inlined = true});
  std::fill(unregistered.begin(), unregistered.end(), '-');
  // Posted only now, so that the send cannot have landed before its source changed.
  far.receive(0, {far.entry(0, 16)});
  EXPECT_EQ(far.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_EQ(far.text(0, 6), "inline");
}

TEST_F(VerbsOpcodes, AFencedSendCarriesWhatTheReadBeforeItFetched) {
  far.put(64, "echo");
  far.receive(0, {far.entry(0, 16)});
  Chain chain(2, 1);
  chain.add(1, Read{far.at(64)});
  chain.gather(near.entry(0, 4));
  chain.add(2, Send{}, {.signalled = true, .fenced = true});
  chain.gather(near.entry(0, 4));
  must(near.pair.post(chain));

  EXPECT_EQ(near.next_completion().wr_id, 2U) << "only the signalled request completes visibly";
  EXPECT_FALSE(near.has_completion());
  EXPECT_EQ(far.next_completion().status, IBV_WC_SUCCESS);
  EXPECT_EQ(far.text(0, 4), "echo");
}

TEST_F(VerbsOpcodes, FlushCompletesWhatIsPostedEvenIfUnsignalled) {
  near.post(Send{}, near.put(0, "nobody receives this"), {});
  must(near.pair.flush());
  EXPECT_EQ(near.next_completion().status, IBV_WC_WR_FLUSH_ERR);
}

}  // namespace
}  // namespace framewire::detail::verbs
