// What lies behind the handles of libibverbs, and the device's limits.
#pragma once

#include <infiniband/verbs.h>

#include <atomic>
#include <cerrno>
#include <deque>

#include "wire.hpp"

namespace soft_efa {

using Clock = std::chrono::steady_clock;

constexpr std::uint32_t kMtuBytes = 8928;
constexpr std::uint32_t kInlineBytes = 32;
constexpr std::uint32_t kLongestRdmaBytes = 1 << 30;
constexpr std::uint32_t kSendDepth = 4096, kReceiveDepth = 32768;
constexpr std::uint16_t kSendPieces = 2, kReceivePieces = 3;
constexpr std::uint32_t kMostQueuePairs = 256;  ///< Of a process: one block of numbers.
constexpr std::uint32_t kNoAddressHandle = 0xffff;
constexpr unsigned kRetryForEver = 7;

struct QueuePair;

struct Request {
  QueuePair* owner = nullptr;
  std::uint64_t wr_id = 0;
  Header header;
  std::vector<ibv_sge> pieces;
  std::string inline_bytes;
  std::uint32_t address_handle = kNoAddressHandle;
  Place peer;
  unsigned retries = 0;
  Clock::time_point deadline;
  Lease lease;  ///< On the source of a write.
};

struct Receive {
  std::uint64_t wr_id = 0;
  std::vector<ibv_sge> pieces;
};

struct QueuePair : ibv_qp_ex {
  ibv_qp_cap limits{};
  bool is_unsolicited = false;
  std::uint32_t qkey = 0;
  unsigned rnr_retries = kRetryForEver;
  std::deque<Receive> receives;
  /// A slot is taken from the post until its completion has been polled.
  std::atomic<std::uint32_t> send_slots_taken = 0, receive_slots_taken = 0;

  // From ibv_wr_start to ibv_wr_complete. These are the posting thread's, and need no lock.
  bool is_building = false;
  int batch_error = 0;
  std::vector<Request> batch;
};

struct Completion {
  ibv_wc wc{};
  QueuePair* owner = nullptr;  ///< Null once it has been destroyed.
  bool is_unsolicited = false;
  Gid from{};

  [[nodiscard]] bool is_receive() const { return (wc.opcode & IBV_WC_RECV) != 0; }
};

struct Channel : ibv_comp_channel {
  std::deque<ibv_cq*> events;
};

struct CompletionQueue : ibv_cq_ex {
  /// The layout of efadv_cq, whose last member older headers lack.
  struct Extension {
    std::uint64_t comp_mask;
    int (*read_sgid)(Extension*, ibv_gid*);
    bool (*is_unsolicited)(Extension*);
    CompletionQueue* queue;
  } extension{};
  std::deque<Completion> entries;
  std::atomic<bool> has_entries = false;  ///< So that a polling loop leaves the lock alone.
  Completion current;
  bool is_armed = false;
  int unacknowledged_events = 0;
};

struct Region : ibv_mr {
  unsigned access = 0;
  Lease lease;  ///< For those who read it.
};

/// Address handles of one protection domain to one GID share a number.
struct Route {
  ibv_pd* pd = nullptr;
  Gid peer{};
  int users = 0;
};

/// Each takes the plain or the extended handle.
inline QueuePair& pair_of(void* qp) {
  return *static_cast<QueuePair*>(static_cast<ibv_qp_ex*>(qp));
}
inline CompletionQueue& queue_of(void* cq) {
  return *static_cast<CompletionQueue*>(static_cast<ibv_cq_ex*>(cq));
}

/// How a call that returns a handle fails.
inline std::nullptr_t refuse(int error) {
  errno = error;
  return nullptr;
}

std::uint32_t lowest_free(const auto& table, std::uint32_t number = 0) {
  while (table.contains(number)) ++number;
  return number;
}

}  // namespace soft_efa
