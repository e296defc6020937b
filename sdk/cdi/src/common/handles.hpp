#pragma once

#include <atomic>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>

namespace framewire::detail::cdi_api {

/// A handle that no object has had, of any kind. It is a number, and never dereferenced.
inline void* fresh_handle() {
  static std::atomic<std::uintptr_t> last = 0;
  return reinterpret_cast<void*>(++last);
}

/// The objects that C handles stand for. Whoever finds one keeps it alive, so a call that races
/// with its destruction fails instead of crashing.
template <typename Handle, typename Object>
class Handles {
 public:
  using Pointer = std::shared_ptr<Object>;

  /// Never destroyed, since a program may exit while its callbacks still run.
  static Handles& table() {
    static auto* const instance = new Handles;
    return *instance;
  }

  static Handle reserve() { return static_cast<Handle>(fresh_handle()); }

  void add(Handle handle, Pointer object) {
    const std::lock_guard lock(mutex_);
    objects_.emplace(handle, std::move(object));
  }

  /// The caller drops the object, outside the lock.
  Pointer remove(Handle handle) {
    const std::lock_guard lock(mutex_);
    auto node = objects_.extract(handle);
    return node ? std::move(node.mapped()) : nullptr;
  }

  [[nodiscard]] Pointer find(Handle handle) const {
    const std::lock_guard lock(mutex_);
    const auto found = objects_.find(handle);
    return found == objects_.end() ? nullptr : found->second;
  }

  /// The oldest object that `matches`, which must not use this table.
  template <typename Predicate>
  Pointer find_if(Predicate matches) const {
    const std::lock_guard lock(mutex_);
    for (const auto& [handle, object] : objects_) {
      if (matches(*object)) return object;
    }
    return nullptr;
  }

  template <typename Visitor>
  void for_each(Visitor visit) const {
    const std::lock_guard lock(mutex_);
    for (const auto& [handle, object] : objects_) visit(*object);
  }

 private:
  mutable std::mutex mutex_;
  std::map<Handle, Pointer> objects_;
};

}  // namespace framewire::detail::cdi_api
