#pragma once

#include <sys/uio.h>

#include <map>
#include <random>
#include <span>
#include <vector>

#include "fabric/checker/objects.hpp"

namespace framewire::test::checker {

/// What one endpoint's caller has lent to the device: the context and buffers of each operation,
/// from its post until its completion has been read.
class Ledger {
 public:
  Ledger(Domain& domain, std::mt19937& random) : domain_(domain), random_(random) {}

  /// Takes an operation's context and buffers, for FI_SEND, FI_WRITE or FI_RECV. Returns a status.
  int borrow(void* context, std::span<const iovec> buffers, void** descriptors,
             std::uint64_t access);
  /// Checks that the buffers are as they were, before the device itself changes them.
  void release_buffers(void* context);
  [[nodiscard]] std::size_t count(bool receives) const { return counts_[receives ? 1 : 0]; }

  void set_capacity(std::size_t entries) { capacity_ = entries; }
  /// Queues a completion, which can be read a few polls from now.
  void complete(const fi_cq_data_entry& entry, int device_code = 0);
  ssize_t read(std::span<fi_cq_data_entry> room);
  ssize_t read_error(fi_cq_err_entry& entry);

 private:
  struct Loan {
    std::vector<iovec> buffers;
    std::vector<Use> regions;
    std::size_t digest = 0;
    bool is_receive = false;
  };
  struct Finished {
    fi_cq_data_entry entry;
    int device_code;
    unsigned polls_to_wait;
  };

  [[nodiscard]] bool overlaps_a_loan(const std::byte* context) const;
  void give_back(void* context);

  Domain& domain_;
  std::mt19937& random_;
  std::map<const std::byte*, Loan> loans_;
  std::array<std::size_t, 2> counts_{};
  std::size_t capacity_ = 0;
  std::vector<Finished> finished_;
  std::optional<Finished> failed_;
};

}  // namespace framewire::test::checker
