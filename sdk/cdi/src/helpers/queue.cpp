#include <algorithm>
#include <array>
#include <mutex>
#include <string>
#include <vector>

#include "cdi_queue_api.h"
#include "common/boundary.hpp"
#include "helpers/signals.hpp"

struct CdiQueueState {
  [[nodiscard]] bool is_full() const {
    return used_bytes == ring.size() && (grow_bytes == 0 || grows_left == 0);
  }

  void grow() {
    std::rotate(ring.data(), ring.data() + front, ring.data() + ring.size());
    front = 0;
    ring.resize(ring.size() + grow_bytes);
    --grows_left;
  }

  /// Keeps the two signals true to the queue's level.
  void set_used(std::size_t bytes) {
    used_bytes = bytes;
    const auto assign = [](CdiSignalType_t& signal, bool state) {
      if (signal.is_set != state) (state ? CdiOsSignalSet : CdiOsSignalClear)(&signal);
    };
    assign(has_items, used_bytes != 0);
    assign(has_room, !is_full());
  }

  std::string name;
  std::size_t item_bytes = 0;
  std::size_t grow_bytes = 0;
  std::uint32_t grows_left = 0;
  std::vector<std::byte> ring;

  std::mutex mutex{};
  std::size_t front = 0;
  std::size_t used_bytes = 0;
  CdiSignalType_t has_items{};
  CdiSignalType_t has_room{true};
};

namespace framewire::detail::cdi_api {
namespace {

/// Another thread may get in first each time that `ready` is set.
template <typename Attempt>
bool attempt_until(Attempt attempt, CdiSignalType ready, int timeout_ms, CdiSignalType cancel) {
  const Instant deadline =
      deadline_after(timeout_ms < 0 ? CDI_INFINITE : static_cast<std::uint32_t>(timeout_ms));
  while (!attempt()) {
    if (await_signals(std::array{cancel, ready}, false, deadline) != 1) return false;
    if (std::chrono::steady_clock::now() >= deadline) return attempt();
  }
  return true;
}

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

bool CdiQueueCreate(const char* name, uint32_t items, uint32_t grow_items, uint32_t max_grows,
                    uint32_t item_bytes, CdiQueueSignalMode /*mode*/, CdiQueueHandle* made) {
  return made != nullptr && items != 0 && item_bytes != 0 && api::succeeds([&] {
           const std::size_t bytes = item_bytes;
           *made = new CdiQueueState{std::string(api::text_of(name)), bytes, grow_items * bytes,
                                     max_grows, std::vector<std::byte>(items * bytes)};
           return true;
         });
}

void CdiQueueDestroy(CdiQueueHandle queue) { delete queue; }

bool CdiQueuePush(CdiQueueHandle queue, const void* item) {
  return queue != nullptr && item != nullptr && api::succeeds([&] {
           const std::lock_guard lock(queue->mutex);
           if (queue->is_full()) return false;
           if (queue->used_bytes == queue->ring.size()) queue->grow();
           const std::size_t back = (queue->front + queue->used_bytes) % queue->ring.size();
           ::memcpy(&queue->ring[back], item, queue->item_bytes);
           queue->set_used(queue->used_bytes + queue->item_bytes);
           return true;
         });
}

bool CdiQueuePop(CdiQueueHandle queue, void* item) {
  if (queue == nullptr) return false;
  const std::lock_guard lock(queue->mutex);
  if (queue->used_bytes == 0) return false;
  if (item != nullptr) ::memcpy(item, &queue->ring[queue->front], queue->item_bytes);
  queue->front = (queue->front + queue->item_bytes) % queue->ring.size();
  queue->set_used(queue->used_bytes - queue->item_bytes);
  return true;
}

bool CdiQueuePushWait(CdiQueueHandle queue, int timeout_ms, CdiSignalType cancel,
                      const void* item) {
  if (queue == nullptr || item == nullptr) return false;
  const auto push = [&] { return CdiQueuePush(queue, item); };
  return api::attempt_until(push, &queue->has_room, timeout_ms, cancel);
}

bool CdiQueuePopWait(CdiQueueHandle queue, int timeout_ms, CdiSignalType cancel, void* item) {
  if (queue == nullptr) return false;
  const auto pop = [&] { return CdiQueuePop(queue, item); };
  return api::attempt_until(pop, &queue->has_items, timeout_ms, cancel);
}

bool CdiQueueIsEmpty(CdiQueueHandle queue) { return queue == nullptr || !queue->has_items.is_set; }

void CdiQueueFlush(CdiQueueHandle queue) {
  if (queue == nullptr) return;
  const std::lock_guard lock(queue->mutex);
  queue->set_used(0);
}

const char* CdiQueueGetName(CdiQueueHandle queue) {
  return queue == nullptr ? "" : queue->name.c_str();
}
