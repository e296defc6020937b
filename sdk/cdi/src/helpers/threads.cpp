#include <sched.h>

#include <array>
#include <new>
#include <utility>

#include "helpers/signals.hpp"

struct CdiThreadID_t {  // NOLINT(readability-identifier-naming): AWS CDI's name.
  CdiThreadFuncName function = nullptr;
  void* argument = nullptr;
  CdiSignalType start = nullptr;
  std::array<char, 16> name{};  // The kernel's limit.
  CdiSignalType_t joining{};
  CdiSignalType_t finished{};
  pthread_t id{};
};

namespace framewire::detail::cdi_api {
namespace {

void* run_thread(void* pointer) {
  auto& thread = *static_cast<CdiThreadID>(pointer);
  if (thread.name.front() != '\0') ::pthread_setname_np(::pthread_self(), thread.name.data());
  const std::array<CdiSignalType, 2> signals{thread.start, &thread.joining};
  if (thread.start == nullptr || await_signals(signals, false, Instant::max()) == 0) {
    thread.function(thread.argument);
  }
  CdiOsSignalSet(&thread.finished);
  return nullptr;
}

bool start_thread(CdiThreadID_t& thread, int core) {
  pthread_attr_t attributes{};
  if (core >= CPU_SETSIZE || ::pthread_attr_init(&attributes) != 0) return false;
  cpu_set_t cores{};
  if (core >= 0) CPU_SET(static_cast<std::size_t>(core), &cores);
  const bool started =
      (core < 0 || ::pthread_attr_setaffinity_np(&attributes, sizeof cores, &cores) == 0) &&
      ::pthread_create(&thread.id, &attributes, run_thread, &thread) == 0;
  ::pthread_attr_destroy(&attributes);
  return started;
}

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

bool CdiOsThreadCreatePinned(CdiThreadFuncName function, CdiThreadID* made, const char* name,
                             void* argument, CdiSignalType start, int core) {
  if (function == nullptr || made == nullptr) return false;
  *made = new (std::nothrow) CdiThreadID_t{function, argument, start};
  if (*made == nullptr) return false;
  CdiOsStrCpy((*made)->name.data(), sizeof(CdiThreadID_t::name), name);
  if (api::start_thread(**made, core)) return true;
  delete std::exchange(*made, nullptr);
  return false;
}

bool CdiOsThreadJoin(CdiThreadID thread, uint32_t timeout_ms, bool* timed_out) {
  if (thread == nullptr || ::pthread_equal(thread->id, ::pthread_self()) != 0) return false;
  bool still_runs = false;
  CdiOsSignalSet(&thread->joining);
  CdiOsSignalWait(&thread->finished, timeout_ms, &still_runs);
  if (timed_out != nullptr) *timed_out = still_runs;
  if (still_runs) return false;
  ::pthread_join(thread->id, nullptr);
  delete thread;
  return true;
}

bool CdiOsCritSectionCreate(CdiCsID* made) {
  if (made == nullptr) return false;
  *made = new (std::nothrow) pthread_mutex_t(PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP);
  return *made != nullptr;
}

void CdiOsCritSectionReserve(CdiCsID section) { ::pthread_mutex_lock(section); }

void CdiOsCritSectionRelease(CdiCsID section) { ::pthread_mutex_unlock(section); }

bool CdiOsCritSectionDelete(CdiCsID section) {
  if (section != nullptr && ::pthread_mutex_destroy(section) != 0) return false;
  delete section;
  return true;
}
