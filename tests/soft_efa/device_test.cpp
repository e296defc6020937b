// The device, through the verbs alone.

#include <gtest/gtest.h>
#include <infiniband/efadv.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <future>
#include <numeric>
#include <span>

#include "fabric/polling.hpp"
#include "soft_efa/control.hpp"
#include "soft_efa/dma.hpp"
#include "support/locked_memory.hpp"

namespace soft_efa {
namespace {

using framewire::test::poll_until;

constexpr std::uint32_t kKey = 0x1234, kHalf = 1 << 16;
constexpr unsigned kAllAccess =
    IBV_ACCESS_LOCAL_WRITE | IBV_ACCESS_REMOTE_READ | IBV_ACCESS_REMOTE_WRITE;

/// A queue pair with a completion queue to itself.
struct End {
  explicit End(ibv_pd* pd, bool is_unsolicited = false, std::uint32_t key = kKey)
      : cq(ibv_create_cq(pd->context, 64, nullptr, nullptr, 0)) {
    ibv_qp_init_attr_ex wanted{
        .send_cq = cq, .recv_cq = cq, .cap = {16, 16, 1, 1}, .qp_type = IBV_QPT_DRIVER, .pd = pd};
    efadv_qp_init_attr extra{};
    reinterpret_cast<std::uint8_t*>(&extra)[12] = is_unsolicited ? 1 : 0;  // Its flags.
    qp = ibv_qp_to_qp_ex(efadv_create_qp_ex(pd->context, &wanted, &extra, sizeof extra));
    ibv_qp_attr ready{.qp_state = IBV_QPS_RTS, .qkey = key, .rnr_retry = 0};
    ibv_modify_qp(&qp->qp_base, &ready, IBV_QP_STATE | IBV_QP_QKEY | IBV_QP_RNR_RETRY);
  }
  End(const End&) = delete;
  ~End() {
    ibv_destroy_qp(&qp->qp_base);
    ibv_destroy_cq(cq);
  }

  [[nodiscard]] Status next_status() const {
    ibv_wc completion{};
    poll_until([&] { return ibv_poll_cq(cq, 1, &completion) == 1; });
    return static_cast<Status>(completion.vendor_err);
  }

  ibv_cq* cq;
  ibv_qp_ex* qp = nullptr;
};

class SoftEfa : public testing::Test {
 protected:
  SoftEfa() {
    ibv_device** const devices = ibv_get_device_list(nullptr);
    context = ibv_open_device(devices[0]);
    ibv_free_device_list(devices);
    pd = ibv_alloc_pd(context);
    ibv_ah_attr own{};
    ibv_query_gid(context, 1, 0, &own.grh.dgid);
    self = ibv_create_ah(pd, &own);
    std::iota(words.begin(), words.end(), 0);
    region = ibv_reg_mr(pd, words.data(), 2 * kHalf, kAllAccess);
  }
  ~SoftEfa() override {
    control().reset();
    ibv_dereg_mr(region);
    ibv_destroy_ah(self);
    ibv_dealloc_pd(pd);
    ibv_close_device(context);
  }

  [[nodiscard]] std::uint64_t at(std::size_t offset) const {
    return reinterpret_cast<std::uint64_t>(words.data()) + offset;
  }
  [[nodiscard]] bool halves_match() const {
    return std::memcmp(words.data(), &words[words.size() / 2], kHalf) == 0;
  }

  /// From the start of the region to `offset` in it, unless it is a send.
  void post(const End& from, const End& to, ibv_wr_opcode opcode, std::uint32_t bytes = kHalf,
            std::size_t offset = kHalf) const {
    ibv_wr_start(from.qp);
    if (opcode == IBV_WR_SEND) ibv_wr_send(from.qp);
    if (opcode == IBV_WR_RDMA_READ) ibv_wr_rdma_read(from.qp, region->rkey, at(offset));
    if (opcode == IBV_WR_RDMA_WRITE) ibv_wr_rdma_write(from.qp, region->rkey, at(offset));
    if (opcode == IBV_WR_RDMA_WRITE_WITH_IMM) {
      ibv_wr_rdma_write_imm(from.qp, region->rkey, at(offset), 7);
    }
    ibv_wr_set_sge(from.qp, region->lkey, at(0), bytes);
    ibv_wr_set_ud_addr(from.qp, self, to.qp->qp_base.qp_num, kKey);
    ASSERT_EQ(ibv_wr_complete(from.qp), 0);
  }

  template <typename... Rest>
  [[nodiscard]] Status outcome(const End& from, const End& to, Rest... rest) const {
    post(from, to, rest...);
    return from.next_status();
  }

  void offer_receive(const End& end) const {
    ibv_sge piece{at(kHalf), 100, region->lkey};
    ibv_recv_wr wr{.sg_list = &piece, .num_sge = 1};
    ibv_recv_wr* bad = nullptr;
    ASSERT_EQ(ibv_post_recv(&end.qp->qp_base, &wr, &bad), 0);
  }

  std::vector<std::uint32_t> words = std::vector<std::uint32_t>(2 * kHalf / 4);
  ibv_context* context = nullptr;
  ibv_pd* pd = nullptr;
  ibv_ah* self = nullptr;
  ibv_mr* region = nullptr;
};

TEST_F(SoftEfa, CarriesAndCountsEachKindOfRequest) {
  const End one(pd), other(pd);
  const Counters before = control().counters();
  EXPECT_EQ(outcome(one, other, IBV_WR_RDMA_WRITE), Status::ok);
  EXPECT_TRUE(halves_match());
  words.back() = 1;
  EXPECT_EQ(outcome(one, other, IBV_WR_RDMA_READ), Status::ok);
  EXPECT_TRUE(halves_match());
  words.front() = 2;
  offer_receive(other);
  EXPECT_EQ(outcome(one, other, IBV_WR_SEND, 100), Status::ok);
  EXPECT_TRUE(halves_match());

  const Counters after = control().counters();
  EXPECT_EQ(after.sends - before.sends, 1U);
  EXPECT_EQ(after.writes - before.writes, 1U);
  EXPECT_EQ(after.reads - before.reads, 1U);
  EXPECT_EQ(after.sent_bytes - before.sent_bytes, 100U);
  EXPECT_EQ(after.written_bytes - before.written_bytes, kHalf);
  EXPECT_EQ(after.queue_pairs, 2U);
  EXPECT_EQ(after.registered_bytes, 2 * kHalf);
}

TEST_F(SoftEfa, TheBytesOfOneWriteLandOutOfOrder) {
  // A write onto the second half of its own source shows the order. Going forwards, every word
  // there is overwritten before it is read; going backwards, none is.
  const End one(pd), other(pd);
  ASSERT_EQ(outcome(one, other, IBV_WR_RDMA_WRITE, kHalf, kHalf / 2), Status::ok);
  const auto last = std::span(words).subspan(kHalf / 4, kHalf / 8);
  const auto early =
      std::ranges::count_if(last, [](std::uint32_t word) { return word < kHalf / 8; });
  EXPECT_GT(early, std::ssize(last) / 8);
  EXPECT_LT(early, std::ssize(last) * 7 / 8);
}

TEST_F(SoftEfa, NothingIsReadUnderALeaseThatHasEnded) {
  std::mt19937_64 random;
  Lease lease(random);
  const Transfer transfer{getpid(), lease.ticket(), at(0), at(kHalf), kHalf};
  EXPECT_TRUE(pull(transfer, 1));
  lease = {};
  ++words.front();
  EXPECT_FALSE(pull(transfer, 1));
  EXPECT_FALSE(halves_match());
}

TEST_F(SoftEfa, RefusesWhatHardwareRefuses) {
  const End one(pd), other(pd), successor(pd, false, kKey + 1);
  EXPECT_EQ(outcome(one, other, IBV_WR_SEND, 100), Status::not_ready);
  EXPECT_EQ(outcome(one, other, IBV_WR_RDMA_WRITE_WITH_IMM), Status::not_ready);
  EXPECT_EQ(outcome(one, other, IBV_WR_SEND, 8929), Status::too_long);
  EXPECT_EQ(outcome(one, other, IBV_WR_RDMA_WRITE, kHalf + 1), Status::bad_remote_key);
  EXPECT_EQ(outcome(one, other, IBV_WR_RDMA_WRITE, 2 * kHalf + 1), Status::bad_local_key);
  EXPECT_EQ(outcome(one, successor, IBV_WR_RDMA_WRITE), Status::no_such_queue_pair);
  EXPECT_EQ(words[kHalf / 4], kHalf / 4);
  offer_receive(other);
  EXPECT_EQ(outcome(one, other, IBV_WR_SEND, 101), Status::too_long_for_peer);
}

TEST_F(SoftEfa, BothEndsOfAnImmediateMustAgreeWhetherItTakesAReceive) {
  const End plain(pd), one(pd, true), other(pd, true);
  offer_receive(plain);
  EXPECT_EQ(outcome(one, plain, IBV_WR_RDMA_WRITE_WITH_IMM), Status::feature_mismatch);
  EXPECT_EQ(outcome(plain, one, IBV_WR_RDMA_WRITE_WITH_IMM), Status::unexpected_status);
  EXPECT_EQ(outcome(plain, one, IBV_WR_RDMA_WRITE), Status::ok);
  EXPECT_EQ(outcome(one, other, IBV_WR_RDMA_WRITE_WITH_IMM), Status::ok);
  EXPECT_EQ(other.next_status(), Status::ok);
}

TEST_F(SoftEfa, WithholdsCompletionsUntilTheyAreReleased) {
  const End one(pd), other(pd);
  control().set_faults({.withholds_completions = true});
  post(one, other, IBV_WR_RDMA_WRITE);
  poll_until([] { return control().counters().unfinished_requests == 0; });
  EXPECT_TRUE(halves_match());
  ibv_wc completion{};
  EXPECT_EQ(ibv_poll_cq(one.cq, 1, &completion), 0);
  control().reset();
  EXPECT_EQ(one.next_status(), Status::ok);
}

TEST_F(SoftEfa, FailsAsItIsTold) {
  const End one(pd), other(pd);
  offer_receive(other);
  control().set_faults({.request_error = Status::aborted_by_peer});
  EXPECT_EQ(outcome(one, other, IBV_WR_SEND, 1), Status::aborted_by_peer);
  control().set_faults({.has_no_receives = true});
  EXPECT_EQ(outcome(one, other, IBV_WR_SEND, 1), Status::not_ready);
  control().set_faults({.receive_error = Status::internal_error});
  post(one, other, IBV_WR_SEND, 1);
  EXPECT_EQ(other.next_status(), Status::internal_error);
}

TEST_F(SoftEfa, AGateHoldsItsOwnCallAndNoTraffic) {
  const End one(pd), other(pd);
  for (const Call call :
       {Call::register_memory, Call::create_queue_pair, Call::destroy_queue_pair}) {
    control().close_gate(call);
    auto calls = std::async(std::launch::async, [&] {
      ibv_dereg_mr(ibv_reg_mr(pd, words.data(), 1, 0));
      const End third(pd);
    });
    EXPECT_TRUE(control().wait_until_held(call, std::chrono::minutes(1)));
    EXPECT_EQ(outcome(one, other, IBV_WR_RDMA_WRITE), Status::ok);
    EXPECT_EQ(calls.wait_for(std::chrono::seconds(0)), std::future_status::timeout);
    control().open_gate(call);
  }
}

TEST_F(SoftEfa, TheLockedMemoryLimitIsForAllRegistrationsTogether) {
  const framewire::test::LockedMemoryLimit limit(3 * kHalf);
  control().set_faults({.limits_locked_memory = true});
  EXPECT_EQ(ibv_reg_mr(pd, words.data(), 2 * kHalf, 0), nullptr);
  EXPECT_EQ(errno, ENOMEM);
  ibv_dereg_mr(region);
  region = ibv_reg_mr(pd, words.data(), 2 * kHalf, 0);
  ASSERT_NE(region, nullptr);
}

}  // namespace
}  // namespace soft_efa
