#pragma once

// First-in, first-out queues that copy items of one size.

#include <stdbool.h>
#include <stdint.h>

#include "cdi_os_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

#define CDI_FIXED_QUEUE_SIZE (0)

typedef struct CdiQueueState* CdiQueueHandle;

/// Whatever its mode, a queue can be waited on at both ends, by any number of threads.
typedef enum {
  kQueueSignalNone,
  kQueueSignalPopWait,
  kQueueSignalPushWait,
  kQueueSignalPopPushWait,
  kQueueSignalModeMask = 0x7,
  kQueueMultipleWritersFlag = 0x08,
} CdiQueueSignalMode;

/// A full queue grows by `grow_items`, up to `max_grows` times.
CDI_INTERFACE bool CdiQueueCreate(const char* name, uint32_t items, uint32_t grow_items,
                                  uint32_t max_grows, uint32_t item_bytes, CdiQueueSignalMode mode,
                                  CdiQueueHandle* made);
CDI_INTERFACE void CdiQueueDestroy(CdiQueueHandle queue);

CDI_INTERFACE bool CdiQueuePush(CdiQueueHandle queue, const void* item);
/// A null `item` discards.
CDI_INTERFACE bool CdiQueuePop(CdiQueueHandle queue, void* item);

// These fail after `timeout_ms`, which may be CDI_INFINITE, or once `cancel`, if any, is set.
CDI_INTERFACE bool CdiQueuePushWait(CdiQueueHandle queue, int timeout_ms, CdiSignalType cancel,
                                    const void* item);
CDI_INTERFACE bool CdiQueuePopWait(CdiQueueHandle queue, int timeout_ms, CdiSignalType cancel,
                                   void* item);

CDI_INTERFACE bool CdiQueueIsEmpty(CdiQueueHandle queue);
CDI_INTERFACE void CdiQueueFlush(CdiQueueHandle queue);
CDI_INTERFACE const char* CdiQueueGetName(CdiQueueHandle queue);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
