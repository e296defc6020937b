// Moves the bytes of an RDMA read or write, in one copy from one process's memory to another's.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <random>

namespace soft_efa {

/// Where a lease is in its owner's memory, and what is there while it lasts.
struct Ticket {
  std::uint64_t address = 0, value = 0;
};

/// Leave to read some of this process's memory. It ends at once when it is destroyed, with no
/// message that would have to wait for a reader that has been stopped.
class Lease {
 public:
  Lease() = default;
  explicit Lease(std::mt19937_64& random) : word_(new std::uint64_t(random() | 1)) {}

  [[nodiscard]] Ticket ticket() const {
    return {reinterpret_cast<std::uint64_t>(word_.get()), *word_};
  }

 private:
  struct Revoke {
    void operator()(std::uint64_t* word) const;
  };
  std::unique_ptr<std::uint64_t, Revoke> word_;
};

struct Transfer {
  pid_t source_process = 0;
  Ticket ticket;
  std::uint64_t from = 0, to = 0, bytes = 0;
};

/// Lets the devices of this user's other processes read this one's memory.
void allow_dma();

/// Copies in pieces, in a random order. False if the lease did not last, or the memory is unmapped.
bool pull(const Transfer& transfer, std::uint64_t seed);

}  // namespace soft_efa
