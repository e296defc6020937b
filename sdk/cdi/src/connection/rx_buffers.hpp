#pragma once

#include <algorithm>
#include <list>
#include <mutex>
#include <vector>

#include "base/errors.hpp"
#include "cdi_core_api.h"
#include "common/handles.hpp"
#include "framewire/payload.hpp"
#include "media/repacker.hpp"

namespace framewire::detail::cdi_api {

/// The received payloads that the application holds. Safe to use from any thread.
class RxBuffers {
 public:
  /// A list of the payload's bytes. It has one entry at least, and a token that is never reused.
  CdiSgList lend(Payload payload) {
    std::list<Loan> loan = take_spare();
    const std::span<const Segment> segments = payload.segments();
    return lend(loan, std::move(payload), segments);
  }

  /// The same of the payload's repacked bytes. The payload is held as long as they are, so that a
  /// program that keeps them holds its sender back.
  Result<CdiSgList> lend(Payload payload, Repacker& repacker) {
    std::list<Loan> loan = take_spare();
    std::vector<std::byte>& room = loan.front().repacked;
    const std::size_t bytes = repacker.repacked_bytes(payload.size_bytes());
    if (room.size() < bytes) room.resize(bytes);
    FRAMEWIRE_TRY(repacker.repack(payload.bytes(), {room.data(), bytes}));
    const Segment repacked(room.data(), bytes);
    return lend(loan, std::move(payload), {&repacked, 1});
  }

  bool take_back(const void* token) {
    const std::lock_guard lock(mutex_);
    const auto loan = std::find_if(lent_.begin(), lent_.end(),
                                   [&](const Loan& one) { return one.token == token; });
    if (loan == lent_.end()) return false;
    loan->payload = {};
    spare_.splice(spare_.begin(), lent_, loan);
    return true;
  }

 private:
  struct Loan {
    Payload payload;
    std::vector<CdiSglEntry> entries;
    std::vector<std::byte> repacked;
    void* token = nullptr;
  };

  /// A list of one, which can be filled without the lock.
  std::list<Loan> take_spare() {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) spare_.emplace_back();
    std::list<Loan> taken;
    taken.splice(taken.end(), spare_, spare_.begin());
    return taken;
  }

  CdiSgList lend(std::list<Loan>& taken, Payload payload, std::span<const Segment> segments) {
    Loan& loan = taken.front();
    std::vector<CdiSglEntry>& entries = loan.entries;
    entries.clear();
    int total_bytes = 0;
    for (const Segment segment : segments) {
      const int bytes = static_cast<int>(segment.size());
      entries.push_back({const_cast<std::byte*>(segment.data()), bytes, nullptr, nullptr});
      total_bytes += bytes;
    }
    if (entries.empty()) entries.emplace_back();
    for (std::size_t index = 1; index < entries.size(); ++index)
      entries[index - 1].next_ptr = &entries[index];
    loan.payload = std::move(payload);
    loan.token = fresh_handle();

    const std::lock_guard lock(mutex_);
    lent_.splice(lent_.end(), taken);
    return {total_bytes, &entries.front(), &entries.back(), loan.token};
  }

  std::mutex mutex_;
  std::list<Loan> lent_;
  std::list<Loan> spare_;
};

}  // namespace framewire::detail::cdi_api
