#include "dma.hpp"

#include <sys/prctl.h>
#include <sys/uio.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <numeric>

#include "settings.hpp"

namespace soft_efa {
namespace {

constexpr std::size_t kMostPieces = 32;
/// No EFA device keeps order over more than an aligned block of this size.
constexpr std::uint64_t kOrderedBytes = 128;

iovec span_at(std::uint64_t address, std::uint64_t bytes) {
  return {reinterpret_cast<void*>(address), bytes};
}

bool lease_lasts(const Transfer& transfer) {
  std::uint64_t value = 0;
  const iovec local{&value, sizeof value};
  const iovec remote = span_at(transfer.ticket.address, sizeof value);
  if (process_vm_readv(transfer.source_process, &local, 1, &remote, 1, 0) < 0 &&
      (errno == EPERM || errno == ENOSYS)) {
    die("process_vm_readv, which carries RDMA between processes, is not permitted here");
  }
  return value == transfer.ticket.value;
}

}  // namespace

void Lease::Revoke::operator()(std::uint64_t* word) const {
  explicit_bzero(word, sizeof *word);
  delete word;
}

void allow_dma() { prctl(PR_SET_PTRACER, PR_SET_PTRACER_ANY); }

bool pull(const Transfer& transfer, std::uint64_t seed) {
  const std::uint64_t piece = (transfer.bytes / kMostPieces / kOrderedBytes + 1) * kOrderedBytes;
  const std::size_t count = (transfer.bytes + piece - 1) / piece;
  std::array<std::size_t, kMostPieces> order{};
  std::iota(order.begin(), order.end(), 0);
  std::shuffle(order.begin(), order.begin() + count, std::minstd_rand(seed));

  std::array<iovec, kMostPieces> local{}, remote{};
  for (std::size_t index = 0; index < count; ++index) {
    const std::uint64_t offset = order[index] * piece;
    const std::uint64_t bytes = std::min(piece, transfer.bytes - offset);
    local[index] = span_at(transfer.to + offset, bytes);
    remote[index] = span_at(transfer.from + offset, bytes);
  }
  return lease_lasts(transfer) &&
         process_vm_readv(transfer.source_process, local.data(), count, remote.data(), count, 0) ==
             static_cast<ssize_t>(transfer.bytes) &&
         lease_lasts(transfer);
}

}  // namespace soft_efa
