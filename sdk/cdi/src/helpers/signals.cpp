#include "helpers/signals.hpp"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <new>

namespace framewire::detail::cdi_api {
namespace {

/// A thread that waits, in a list of all that do. One lock covers every signal, because a wait
/// spans several.
struct SignalWaiter {
  /// Notes the signals that are set. The result stays, even if they are cleared again.
  bool look() {
    const auto is_set = [](CdiSignalType signal) { return signal != nullptr && signal->is_set; };
    const auto first = std::find_if(signals.begin(), signals.end(), is_set);
    if (first == signals.end() || (all && !std::all_of(signals.begin(), signals.end(), is_set))) {
      return false;
    }
    result = static_cast<std::size_t>(first - signals.begin());
    return true;
  }

  std::span<const CdiSignalType> signals;
  bool all = false;
  SignalWaiter* next = nullptr;
  std::optional<std::size_t> result{};
  std::condition_variable woken{};
};

std::mutex waiters_mutex;
SignalWaiter* first_waiter = nullptr;

}  // namespace

Instant deadline_after(std::uint32_t timeout_ms) {
  if (timeout_ms == CDI_INFINITE) return Instant::max();
  return std::chrono::steady_clock::now() + std::chrono::milliseconds(timeout_ms);
}

std::optional<std::size_t> await_signals(std::span<const CdiSignalType> signals, bool all,
                                         Instant deadline) {
  std::unique_lock lock(waiters_mutex);
  SignalWaiter waiter{signals, all, first_waiter};
  if (waiter.look()) return waiter.result;
  first_waiter = &waiter;
  waiter.woken.wait_until(lock, deadline, [&] { return waiter.result.has_value(); });
  SignalWaiter** link = &first_waiter;
  while (*link != &waiter) link = &(*link)->next;
  *link = waiter.next;
  return waiter.result;
}

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

bool CdiOsSignalCreate(CdiSignalType* made) {
  if (made == nullptr) return false;
  *made = new (std::nothrow) CdiSignalType_t;
  return *made != nullptr;
}

bool CdiOsSignalDelete(CdiSignalType signal) {
  // Whoever saw the signal set may get here before its setter has returned.
  const std::lock_guard lock(api::waiters_mutex);
  delete signal;
  return true;
}

bool CdiOsSignalSet(CdiSignalType signal) {
  if (signal == nullptr) return false;
  const std::lock_guard lock(api::waiters_mutex);
  signal->is_set = true;
  for (auto* waiter = api::first_waiter; waiter != nullptr; waiter = waiter->next) {
    if (!waiter->result && waiter->look()) waiter->woken.notify_one();
  }
  return true;
}

bool CdiOsSignalClear(CdiSignalType signal) {
  if (signal == nullptr) return false;
  const std::lock_guard lock(api::waiters_mutex);
  signal->is_set = false;
  return true;
}

bool CdiOsSignalGet(CdiSignalType signal) { return signal != nullptr && signal->is_set; }

bool CdiOsSignalReadState(CdiSignalType signal) { return CdiOsSignalGet(signal); }

bool CdiOsSignalWait(CdiSignalType signal, uint32_t timeout_ms, bool* timed_out) {
  uint32_t index = 0;
  const bool worked = CdiOsSignalsWait(&signal, 1, false, timeout_ms, &index);
  if (timed_out != nullptr) *timed_out = index == CDI_OS_SIG_TIMEOUT;
  return worked;
}

bool CdiOsSignalsWait(CdiSignalType* awaited, uint8_t count, bool wait_all, uint32_t timeout_ms,
                      uint32_t* index) {
  if (awaited == nullptr || count == 0 || count > CDI_MAX_WAIT_MULTIPLE) return false;
  if (std::find(awaited, awaited + count, nullptr) != awaited + count) return false;
  const auto first =
      api::await_signals({awaited, count}, wait_all, api::deadline_after(timeout_ms));
  if (index == nullptr) return true;
  *index = wait_all && first ? 1 : static_cast<uint32_t>(first.value_or(CDI_OS_SIG_TIMEOUT));
  return true;
}
