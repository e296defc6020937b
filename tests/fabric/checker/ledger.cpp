#include "fabric/checker/ledger.hpp"

#include <rdma/fi_errno.h>

#include <algorithm>
#include <cstring>
#include <string_view>

namespace framewire::test::checker {
namespace {

constexpr std::byte kScribble{0xef};

std::size_t digest_of(std::span<const iovec> buffers) {
  std::size_t digest = 0;
  for (const iovec& buffer : buffers) {
    const std::string_view bytes(static_cast<const char*>(buffer.iov_base), buffer.iov_len);
    digest = digest * 31 + std::hash<std::string_view>()(bytes);
  }
  return digest;
}

std::span<std::byte> bytes_of_context(void* context) {
  return {static_cast<std::byte*>(context), sizeof(fi_context2)};
}

}  // namespace

int Ledger::borrow(void* context, std::span<const iovec> buffers, void** descriptors,
                   std::uint64_t access) {
  if (context == nullptr) return violate(3, "an operation has no context");
  const std::span<std::byte> scratch = bytes_of_context(context);
  if (overlaps_a_loan(scratch.data())) return violate(3, "two operations share a context");

  Loan loan{{buffers.begin(), buffers.end()}, {}, 0, access == FI_RECV};
  for (std::size_t index = 0; index < buffers.size(); ++index) {
    const void* const descriptor = descriptors == nullptr ? nullptr : descriptors[index];
    Region* const region = domain_.find(reinterpret_cast<std::uintptr_t>(descriptor),
                                        reinterpret_cast<std::uintptr_t>(buffers[index].iov_base),
                                        buffers[index].iov_len, access);
    if (region == nullptr) return violate(2, "no live descriptor allows this use of a buffer");
    loan.regions.emplace_back(*region);
    // Whoever still reads a receive after posting it finds this.
    if (loan.is_receive) std::memset(buffers[index].iov_base, 0xa5, buffers[index].iov_len);
  }
  loan.digest = digest_of(buffers);
  std::ranges::fill(scratch, kScribble);
  ++counts_[loan.is_receive ? 1 : 0];
  loans_.emplace(scratch.data(), std::move(loan));
  return 0;
}

bool Ledger::overlaps_a_loan(const std::byte* context) const {
  const auto next = loans_.upper_bound(context - sizeof(fi_context2));
  return next != loans_.end() && next->first < context + sizeof(fi_context2);
}

void Ledger::release_buffers(void* context) {
  Loan& loan = loans_.at(static_cast<std::byte*>(context));
  if (digest_of(loan.buffers) != loan.digest) violate(7, "a buffer was reused before it completed");
  loan.buffers.clear();
  loan.digest = 0;
}

void Ledger::give_back(void* context) {
  if (context == nullptr) return;
  release_buffers(context);
  const std::span<std::byte> scratch = bytes_of_context(context);
  if (std::ranges::count(scratch, kScribble) != std::ssize(scratch)) {
    violate(3, "a context was changed before it completed");
  }
  --counts_[loans_.extract(scratch.data()).mapped().is_receive ? 1 : 0];
}

void Ledger::complete(const fi_cq_data_entry& entry, int device_code) {
  if (finished_.size() == capacity_) violate(7, "a completion queue was overrun");
  finished_.push_back({entry, device_code, static_cast<unsigned>(random_() % 3)});
}

ssize_t Ledger::read(std::span<fi_cq_data_entry> room) {
  std::ranges::shuffle(finished_, random_);
  std::size_t count = 0;
  std::erase_if(finished_, [&](Finished& each) {
    if (each.polls_to_wait > 0) {
      --each.polls_to_wait;
      return false;
    }
    if (failed_ || count == room.size()) return false;
    if (each.device_code != 0) {
      failed_ = each;
    } else {
      give_back(each.entry.op_context);
      room[count++] = each.entry;
    }
    return true;
  });
  if (count > 0) return static_cast<ssize_t>(count);
  return failed_ ? -FI_EAVAIL : -FI_EAGAIN;
}

ssize_t Ledger::read_error(fi_cq_err_entry& entry) {
  if (!failed_) return -FI_EAGAIN;
  give_back(failed_->entry.op_context);
  entry.op_context = failed_->entry.op_context;
  entry.flags = failed_->entry.flags;
  entry.prov_errno = failed_->device_code;
  entry.err = error_of_device_code(failed_->device_code);
  failed_.reset();
  return 1;
}

}  // namespace framewire::test::checker
