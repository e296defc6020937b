#pragma once

#include <cstdint>
#include <span>

#include "adapters/verbs/completion_queue.hpp"
#include "adapters/verbs/memory.hpp"
#include "adapters/verbs/options.hpp"
#include "adapters/verbs/work_request.hpp"

namespace framewire::detail::verbs {

struct QueuePairShape {
  std::uint32_t sends = 1;
  std::uint32_t receives = 1;
  std::uint32_t send_entries = 1;
  std::uint32_t receive_entries = 1;
  /// What the peer may do through it: a set of ibv_access_flags.
  unsigned remote_access = 0;
};

/// The way from one queue pair to another.
struct Route {
  ibv_ah_attr path{};
  std::uint16_t partition_index = 0;
  std::uint32_t mtu_bytes = 0;
  std::uint32_t peer_number = 0;
  std::uint32_t first_sequence_out = 0;
  std::uint32_t first_sequence_in = 0;
};

/// One end of a reliable connection. Once it is destroyed, the device does nothing more for it.
class QueuePair {
 public:
  static Result<QueuePair> create(const ProtectionDomain& domain,
                                  const CompletionQueue& completions, const QueuePairShape& shape);

  [[nodiscard]] std::uint32_t number() const noexcept { return pair_->qp_num; }
  /// May be 0.
  [[nodiscard]] std::uint32_t max_inline_bytes() const noexcept { return max_inline_bytes_; }

  /// Makes it ready to receive and to send.
  Result<void> connect(const Route& route, const RetryPolicy& retry);

  /// After an error, any part of the chain may have been posted.
  Result<void> post(Chain& chain);
  Result<void> post_receive(std::uint64_t id, std::span<ibv_sge> entries);

  /// Stops it for good. What is still posted completes with IBV_WC_WR_FLUSH_ERR.
  Result<void> flush();

 private:
  QueuePair(const Verbs& verbs, Handle<ibv_qp> pair, unsigned remote_access,
            std::uint32_t max_inline_bytes) noexcept;
  Result<void> move_to(ibv_qp_state state, ibv_qp_attr attributes, int mask);

  const Verbs* verbs_;
  Handle<ibv_qp> pair_;
  unsigned remote_access_;
  std::uint32_t max_inline_bytes_;
};

}  // namespace framewire::detail::verbs
