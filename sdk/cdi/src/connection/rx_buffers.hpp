#pragma once

#include <algorithm>
#include <list>
#include <mutex>
#include <vector>

#include "cdi_core_api.h"
#include "common/handles.hpp"
#include "framewire/payload.hpp"

namespace framewire::detail::cdi_api {

/// The received payloads that the application holds. Safe to use from any thread.
class RxBuffers {
 public:
  /// A list of the payload's bytes. It has one entry at least, and a token that is never reused.
  CdiSgList lend(Payload payload) {
    const std::lock_guard lock(mutex_);
    if (spare_.empty()) spare_.emplace_back();
    std::vector<CdiSglEntry>& entries = spare_.front().entries;
    entries.clear();
    for (const Segment segment : payload.segments()) {
      entries.push_back({const_cast<std::byte*>(segment.data()), static_cast<int>(segment.size()),
                         nullptr, nullptr});
    }
    if (entries.empty()) entries.emplace_back();
    for (std::size_t index = 1; index < entries.size(); ++index)
      entries[index - 1].next_ptr = &entries[index];

    lent_.splice(lent_.end(), spare_, spare_.begin());
    Loan& loan = lent_.back();
    loan.payload = std::move(payload);
    loan.token = fresh_handle();
    return {static_cast<int>(loan.payload.size_bytes()), &entries.front(), &entries.back(),
            loan.token};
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
    void* token = nullptr;
  };

  std::mutex mutex_;
  std::list<Loan> lent_;
  std::list<Loan> spare_;
};

}  // namespace framewire::detail::cdi_api
