#pragma once

// Pools of items of one size. Every pool is safe to use from any thread, whatever `thread_safe`
// says, and its items are aligned as malloc() aligns.

#include <stdbool.h>
#include <stdint.h>

#include "cdi_utility_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

typedef struct CdiPoolState* CdiPoolHandle;

/// Returns false to report a failure. It must not call its pool.
typedef bool (*CdiPoolItemOperatorFunction)(const void* context, void* item);

/// Items start as zeros. An empty pool grows by `grow_items`, up to `max_grows` times.
CDI_INTERFACE bool CdiPoolCreate(const char* name, uint32_t items, uint32_t grow_items,
                                 uint32_t max_grows, uint32_t item_bytes, bool thread_safe,
                                 CdiPoolHandle* made);
/// `prepare` sees every new item, also when the pool grows.
CDI_INTERFACE bool CdiPoolCreateAndInitItems(const char* name, uint32_t items, uint32_t grow_items,
                                             uint32_t max_grows, uint32_t item_bytes,
                                             bool thread_safe, CdiPoolHandle* made,
                                             CdiPoolItemOperatorFunction prepare, void* context);

/// What a pool needs of the application's buffer; UINT32_MAX if that is 4 GiB or more.
CDI_INTERFACE uint32_t CdiPoolGetSizeNeeded(uint32_t items, uint32_t item_bytes);
/// A pool within an aligned `buffer`, such as an adapter's. `needed_bytes`, which may be NULL, is
/// set even if the buffer is too small. A null `buffer` asks for only that.
CDI_INTERFACE bool CdiPoolCreateUsingExistingBuffer(const char* name, uint32_t items,
                                                    uint32_t item_bytes, bool thread_safe,
                                                    void* buffer, uint32_t buffer_bytes,
                                                    uint32_t* needed_bytes, CdiPoolHandle* made);
CDI_INTERFACE void CdiPoolDestroy(CdiPoolHandle pool);

CDI_INTERFACE bool CdiPoolGet(CdiPoolHandle pool, void** item);
/// An item that is not out of this pool is refused, in the log.
CDI_INTERFACE void CdiPoolPut(CdiPoolHandle pool, const void* item);
CDI_INTERFACE void CdiPoolPutAll(CdiPoolHandle pool);

/// Fails if `visit` does for any item, or, visiting none, if an item is out.
CDI_INTERFACE bool CdiPoolForEachItem(CdiPoolHandle pool, CdiPoolItemOperatorFunction visit,
                                      const void* context);

CDI_INTERFACE const char* CdiPoolGetName(CdiPoolHandle pool);
CDI_INTERFACE uint32_t CdiPoolGetItemSize(CdiPoolHandle pool);
CDI_INTERFACE int CdiPoolGetFreeItemCount(CdiPoolHandle pool);
CDI_INTERFACE int CdiPoolGetTotalItemCount(CdiPoolHandle pool);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
