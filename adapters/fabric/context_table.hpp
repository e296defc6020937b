#pragma once

#include <rdma/fabric.h>

#include <cstddef>
#include <cstdint>
#include <vector>

namespace framewire::detail::fabric {

/// A fixed number of provider contexts, each with a T that describes its operation.
template <typename T>
class ContextTable {
 public:
  struct Entry {
    fi_context2 context;  ///< First, so that its address is the entry's.
    T state;
  };

  void resize(std::size_t count) { entries_.resize(count); }
  [[nodiscard]] std::size_t size() const noexcept { return entries_.size(); }
  Entry& operator[](std::size_t index) noexcept { return entries_[index]; }

  /// The entry that a completion names, or null if it names none of these.
  Entry* find(const void* context) noexcept {
    const std::uintptr_t offset = reinterpret_cast<std::uintptr_t>(context) -
                                  reinterpret_cast<std::uintptr_t>(entries_.data());
    const bool ours = offset % sizeof(Entry) == 0 && offset / sizeof(Entry) < size();
    return ours ? &entries_[offset / sizeof(Entry)] : nullptr;
  }

 private:
  std::vector<Entry> entries_;
};

}  // namespace framewire::detail::fabric
