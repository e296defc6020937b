#pragma once

#include <cstddef>
#include <memory>
#include <mutex>
#include <new>
#include <utility>

#include "base/pinned.hpp"

namespace framewire::detail::cdi_api {

/// Blocks of one size that have been given back. Any thread may use it.
class SpareBlocks : Pinned {
 public:
  ~SpareBlocks() {
    while (first_ != nullptr) ::operator delete(std::exchange(first_, first_->next));
  }

  void* take(std::size_t bytes) {
    const std::lock_guard lock(mutex_);
    return first_ != nullptr ? std::exchange(first_, first_->next) : ::operator new(bytes);
  }

  void give_back(void* block) noexcept {
    const std::lock_guard lock(mutex_);
    first_ = new (block) Link{first_};
  }

 private:
  struct Link {
    Link* next;
  };

  std::mutex mutex_;
  Link* first_ = nullptr;
};

/// For std::allocate_shared() of one type, whose objects may outlive their maker.
template <typename T>
struct Recycler {
  using value_type = T;

  explicit Recycler(std::shared_ptr<SpareBlocks> blocks) : spares(std::move(blocks)) {}
  template <typename Other>
  explicit Recycler(const Recycler<Other>& other) : spares(other.spares) {}

  T* allocate(std::size_t count) { return static_cast<T*>(spares->take(count * sizeof(T))); }
  void deallocate(T* block, std::size_t /*count*/) noexcept { spares->give_back(block); }
  bool operator==(const Recycler&) const = default;

  std::shared_ptr<SpareBlocks> spares;
};

}  // namespace framewire::detail::cdi_api
