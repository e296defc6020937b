#include <algorithm>
#include <cstddef>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <utility>
#include <vector>

#include "cdi_pool_api.h"
#include "common/boundary.hpp"

struct CdiPoolState {
  static std::uint64_t stride_for(std::uint32_t item_bytes) {
    constexpr std::uint64_t kAlignment = alignof(std::max_align_t);
    return (item_bytes + kAlignment - 1) / kAlignment * kAlignment;
  }

  /// Adds all of the items that lie in `memory`, or none.
  bool add(std::byte* memory, std::uint32_t count) {
    std::map<void*, bool, std::less<>> added;
    for (std::uint32_t index = 0; index < count; ++index) {
      std::byte* const item = memory + index * stride_for(item_bytes);
      std::fill_n(item, item_bytes, std::byte{});
      if (prepare != nullptr && !prepare(context, item)) return false;
      added.emplace(item, false);
    }
    spare.reserve(is_out.size() + count);
    std::transform(added.rbegin(), added.rend(), std::back_inserter(spare),
                   [](const auto& item) { return item.first; });
    is_out.merge(added);
    return true;
  }

  bool allocate(std::uint32_t count) {
    return add(blocks.emplace_back(count * stride_for(item_bytes)).data(), count);
  }

  bool grow() {
    if (grow_items == 0 || grows_left == 0) return false;
    --grows_left;
    return allocate(grow_items);
  }

  std::string name;
  std::uint32_t item_bytes = 0;
  std::uint32_t grow_items = 0;
  std::uint32_t grows_left = 0;
  CdiPoolItemOperatorFunction prepare = nullptr;
  void* context = nullptr;

  std::mutex mutex{};
  std::vector<std::vector<std::byte>> blocks{};
  std::map<void*, bool, std::less<>> is_out{};  ///< Every item.
  std::vector<void*> spare{};                   ///< Has room for every item.
};

namespace api = framewire::detail::cdi_api;

bool CdiPoolCreate(const char* name, uint32_t items, uint32_t grow_items, uint32_t max_grows,
                   uint32_t item_bytes, bool thread_safe, CdiPoolHandle* made) {
  return CdiPoolCreateAndInitItems(name, items, grow_items, max_grows, item_bytes, thread_safe,
                                   made, nullptr, nullptr);
}

bool CdiPoolCreateAndInitItems(const char* name, uint32_t items, uint32_t grow_items,
                               uint32_t max_grows, uint32_t item_bytes, bool /*thread_safe*/,
                               CdiPoolHandle* made, CdiPoolItemOperatorFunction prepare,
                               void* context) {
  return made != nullptr && item_bytes != 0 && api::succeeds([&] {
           std::unique_ptr<CdiPoolState> pool(new CdiPoolState{std::string(api::text_of(name)),
                                                               item_bytes, grow_items, max_grows,
                                                               prepare, context});
           *made = pool->allocate(items) ? pool.release() : nullptr;
           return *made != nullptr;
         });
}

uint32_t CdiPoolGetSizeNeeded(uint32_t items, uint32_t item_bytes) {
  return static_cast<uint32_t>(
      std::min<uint64_t>(items * CdiPoolState::stride_for(item_bytes), UINT32_MAX));
}

bool CdiPoolCreateUsingExistingBuffer(const char* name, uint32_t items, uint32_t item_bytes,
                                      bool thread_safe, void* buffer, uint32_t buffer_bytes,
                                      uint32_t* needed_bytes, CdiPoolHandle* made) {
  const uint32_t needed = CdiPoolGetSizeNeeded(items, item_bytes);
  if (needed_bytes != nullptr) *needed_bytes = needed;
  if (buffer == nullptr) return true;
  if (needed == UINT32_MAX || buffer_bytes < needed) return false;
  if (!CdiPoolCreate(name, 0, 0, 0, item_bytes, thread_safe, made)) return false;
  if (api::succeeds([&] { return (*made)->add(static_cast<std::byte*>(buffer), items); }))
    return true;
  CdiPoolDestroy(std::exchange(*made, nullptr));
  return false;
}

void CdiPoolDestroy(CdiPoolHandle pool) { delete pool; }

bool CdiPoolGet(CdiPoolHandle pool, void** item) {
  if (pool == nullptr || item == nullptr) return false;
  *item = nullptr;
  return api::succeeds([&] {
    const std::lock_guard lock(pool->mutex);
    if (pool->spare.empty() && !pool->grow()) return false;
    *item = pool->spare.back();
    pool->spare.pop_back();
    pool->is_out[*item] = true;
    return true;
  });
}

void CdiPoolPut(CdiPoolHandle pool, const void* item) {
  if (pool == nullptr) return;
  std::unique_lock lock(pool->mutex);
  const auto found = pool->is_out.find(item);
  if (found != pool->is_out.end() && std::exchange(found->second, false)) {
    return pool->spare.push_back(found->first);
  }
  lock.unlock();
  api::refuse(kCdiStatusInvalidParameter, "CdiPoolPut: the item is not out of this pool");
}

void CdiPoolPutAll(CdiPoolHandle pool) {
  if (pool == nullptr) return;
  const std::lock_guard lock(pool->mutex);
  for (auto& [item, is_out] : pool->is_out) {
    if (std::exchange(is_out, false)) pool->spare.push_back(item);
  }
}

bool CdiPoolForEachItem(CdiPoolHandle pool, CdiPoolItemOperatorFunction visit,
                        const void* context) {
  if (pool == nullptr || visit == nullptr) return false;
  const std::lock_guard lock(pool->mutex);
  if (pool->spare.size() != pool->is_out.size()) return false;
  bool worked = true;
  for (const auto& [item, is_out] : pool->is_out) worked = visit(context, item) && worked;
  return worked;
}

const char* CdiPoolGetName(CdiPoolHandle pool) { return pool == nullptr ? "" : pool->name.c_str(); }

uint32_t CdiPoolGetItemSize(CdiPoolHandle pool) { return pool == nullptr ? 0 : pool->item_bytes; }

int CdiPoolGetFreeItemCount(CdiPoolHandle pool) {
  if (pool == nullptr) return 0;
  const std::lock_guard lock(pool->mutex);
  return static_cast<int>(pool->spare.size());
}

int CdiPoolGetTotalItemCount(CdiPoolHandle pool) {
  if (pool == nullptr) return 0;
  const std::lock_guard lock(pool->mutex);
  return static_cast<int>(pool->is_out.size());
}
