#include "adapters/verbs/work_request.hpp"

#include <arpa/inet.h>

#include <cassert>

namespace framewire::detail::verbs {
namespace {

struct VerbEncoder {
  ibv_send_wr& request;

  void operator()(const Send& send) const {
    request.opcode = send.immediate ? IBV_WR_SEND_WITH_IMM : IBV_WR_SEND;
    request.imm_data = htonl(send.immediate.value_or(0));
  }
  void operator()(const Write& write) const {
    request.opcode = write.immediate ? IBV_WR_RDMA_WRITE_WITH_IMM : IBV_WR_RDMA_WRITE;
    request.imm_data = htonl(write.immediate.value_or(0));
    request.wr.rdma = {write.target.address, key_of(write.target)};
  }
  void operator()(const Read& read) const {
    request.opcode = IBV_WR_RDMA_READ;
    request.wr.rdma = {read.source.address, key_of(read.source)};
  }
  void operator()(const FetchAndAdd& add) const {
    request.opcode = IBV_WR_ATOMIC_FETCH_AND_ADD;
    request.wr.atomic = {add.word.address, add.addend, 0, key_of(add.word)};
  }
  void operator()(const CompareAndSwap& swap) const {
    request.opcode = IBV_WR_ATOMIC_CMP_AND_SWP;
    request.wr.atomic = {swap.word.address, swap.expected, swap.desired, key_of(swap.word)};
  }

  static std::uint32_t key_of(RemoteAddress remote) {
    return static_cast<std::uint32_t>(remote.key);
  }
};

}  // namespace

Chain::Chain(std::size_t max_requests, std::size_t max_entries_each) {
  requests_.reserve(max_requests);
  entries_.reserve(max_requests * max_entries_each);
}

void Chain::add(std::uint64_t id, const Verb& verb, SendFlags flags) {
  assert(requests_.size() < requests_.capacity());
  ibv_send_wr& request = requests_.emplace_back();
  if (&request != first()) (&request - 1)->next = &request;
  request.wr_id = id;
  request.sg_list = entries_.data() + entries_.size();
  if (flags.signalled) request.send_flags |= IBV_SEND_SIGNALED;
  if (flags.inlined) request.send_flags |= IBV_SEND_INLINE;
  if (flags.fenced) request.send_flags |= IBV_SEND_FENCE;
  std::visit(VerbEncoder{request}, verb);
}

void Chain::gather(const ibv_sge& entry) {
  assert(entries_.size() < entries_.capacity());
  // Some devices take a length of zero for 2 GiB.
  if (entry.length == 0) return;
  entries_.push_back(entry);
  ++requests_.back().num_sge;
}

void Chain::clear() noexcept {
  requests_.clear();
  entries_.clear();
}

std::optional<std::uint32_t> immediate_of(const ibv_wc& completion) noexcept {
  if ((completion.wc_flags & IBV_WC_WITH_IMM) == 0) return std::nullopt;
  return ntohl(completion.imm_data);
}

}  // namespace framewire::detail::verbs
