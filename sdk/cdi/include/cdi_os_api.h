#pragma once

// Signals, threads, locks, memory, files and time. A call that returns bool says whether it
// worked; a wait for a signal that runs out of time has worked.

// Programs count on getting these through this header.
#include <netinet/in.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <time.h>
#include <unistd.h>

#include "cdi_utility_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

#define CDI_INFINITE 0xFFFFFFFF
#define CDI_OS_SIG_TIMEOUT (0xFFFFFFFF)
#define CDI_MAX_WAIT_MULTIPLE (64)
#define CDI_MAX_THREAD_NAME (50)

#define CDI_STDIN stdin
#define CDI_STDOUT stdout
#define CDI_STDERR stderr

#define CdiOsStrCmp strcmp
#define CdiOsStrNCmp strncmp
#define CdiOsStrCaseCmp strcasecmp
#define CdiOsStrNCaseCmp strncasecmp
#define CdiOsStrTokR strtok_r

// Each takes a pointer and, unless it stores, gives the value that it leaves there.
#define CdiOsAtomicAdd32(place, amount) __atomic_add_fetch(place, amount, __ATOMIC_SEQ_CST)
#define CdiOsAtomicInc32(place) CdiOsAtomicAdd32(place, 1)
#define CdiOsAtomicDec32(place) __atomic_sub_fetch(place, 1, __ATOMIC_SEQ_CST)
#define CdiOsAtomicLoad32(place) __atomic_load_n(place, __ATOMIC_SEQ_CST)
#define CdiOsAtomicStore32(place, value) __atomic_store_n(place, value, __ATOMIC_SEQ_CST)
#define CdiOsAtomicRead32 CdiOsAtomicLoad32

// The built-ins take their width from the pointer.
#define CdiOsAtomicAdd16 CdiOsAtomicAdd32
#define CdiOsAtomicInc16 CdiOsAtomicInc32
#define CdiOsAtomicDec16 CdiOsAtomicDec32
#define CdiOsAtomicLoad16 CdiOsAtomicLoad32
#define CdiOsAtomicStore16 CdiOsAtomicStore32
#define CdiOsAtomicRead16 CdiOsAtomicLoad32
#define CdiOsAtomicAdd64 CdiOsAtomicAdd32
#define CdiOsAtomicInc64 CdiOsAtomicInc32
#define CdiOsAtomicDec64 CdiOsAtomicDec32
#define CdiOsAtomicLoad64 CdiOsAtomicLoad32
#define CdiOsAtomicStore64 CdiOsAtomicStore32
#define CdiOsAtomicRead64 CdiOsAtomicLoad32
#define CdiOsAtomicLoadPointer CdiOsAtomicLoad32
#define CdiOsAtomicStorePointer CdiOsAtomicStore32

/// A flag to wait for. It stays set until it is cleared, and wakes its waiters even if it is
/// cleared again at once.
typedef struct CdiSignalType_t* CdiSignalType;

CDI_INTERFACE bool CdiOsSignalCreate(CdiSignalType* made);
CDI_INTERFACE bool CdiOsSignalDelete(CdiSignalType signal);
CDI_INTERFACE bool CdiOsSignalSet(CdiSignalType signal);
CDI_INTERFACE bool CdiOsSignalClear(CdiSignalType signal);
// Both say whether it is set.
CDI_INTERFACE bool CdiOsSignalGet(CdiSignalType signal);
CDI_INTERFACE bool CdiOsSignalReadState(CdiSignalType signal);
/// `timed_out` may be NULL.
CDI_INTERFACE bool CdiOsSignalWait(CdiSignalType signal, uint32_t timeout_ms, bool* timed_out);
/// `index`, which may be NULL, receives that of the first signal that is set, or 1 with
/// `wait_all`, or CDI_OS_SIG_TIMEOUT.
CDI_INTERFACE bool CdiOsSignalsWait(CdiSignalType* awaited, uint8_t count, bool wait_all,
                                    uint32_t timeout_ms, uint32_t* index);

#define CDI_THREAD int
#define CDI_THREAD_PARAM void*
typedef int (*CdiThreadFuncName)(void* argument);
typedef struct CdiThreadID_t* CdiThreadID;

/// With a `start` signal the thread waits for it first. A `core` of -1 leaves it unpinned.
CDI_INTERFACE bool CdiOsThreadCreatePinned(CdiThreadFuncName function, CdiThreadID* made,
                                           const char* name, void* argument, CdiSignalType start,
                                           int core);
static inline bool CdiOsThreadCreate(CdiThreadFuncName function, CdiThreadID* made,
                                     const char* name, void* argument, CdiSignalType start) {
  return CdiOsThreadCreatePinned(function, made, name, argument, start, -1);
}
/// Frees the thread, or fails if time runs out. One that still waits to start never does.
CDI_INTERFACE bool CdiOsThreadJoin(CdiThreadID thread, uint32_t timeout_ms, bool* timed_out);

/// A mutex that its holder may take again.
typedef pthread_mutex_t* CdiCsID;

CDI_INTERFACE bool CdiOsCritSectionCreate(CdiCsID* made);
CDI_INTERFACE void CdiOsCritSectionReserve(CdiCsID section);
CDI_INTERFACE void CdiOsCritSectionRelease(CdiCsID section);
CDI_INTERFACE bool CdiOsCritSectionDelete(CdiCsID section);

CDI_INTERFACE void* CdiOsMemAlloc(int64_t bytes);
CDI_INTERFACE void* CdiOsMemAllocZero(int64_t bytes);
CDI_INTERFACE void CdiOsMemFree(void* memory);

typedef FILE* CdiFileID;

CDI_INTERFACE bool CdiOsOpenForRead(const char* path, CdiFileID* opened);
CDI_INTERFACE bool CdiOsOpenForWrite(const char* path, CdiFileID* opened);
CDI_INTERFACE bool CdiOsClose(CdiFileID file);
/// At the end of the file it works, with fewer bytes. `bytes_read` may be NULL.
CDI_INTERFACE bool CdiOsRead(CdiFileID file, void* target, uint32_t bytes, uint32_t* bytes_read);
CDI_INTERFACE bool CdiOsWrite(CdiFileID file, const void* source, uint32_t bytes);
CDI_INTERFACE bool CdiOsFlush(CdiFileID file);
CDI_INTERFACE bool CdiOsFTell(CdiFileID file, uint64_t* position);
/// `origin` is SEEK_SET, SEEK_CUR or SEEK_END.
CDI_INTERFACE bool CdiOsFSeek(CdiFileID file, int64_t offset, int origin);

/// Copies what fits with a terminator, and returns the length of that.
CDI_INTERFACE int CdiOsStrCpy(char* target, uint32_t target_bytes, const char* source);

CDI_INTERFACE void CdiOsSleep(uint32_t milliseconds);
CDI_INTERFACE void CdiOsSleepMicroseconds(uint32_t microseconds);
/// The monotonic clock.
CDI_INTERFACE uint64_t CdiOsGetMicroseconds(void);
#define CdiOsGetMilliseconds() (CdiOsGetMicroseconds() / 1000)

// NOLINTEND(modernize-use-using, readability-identifier-naming)
