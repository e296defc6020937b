#pragma once

// Connections that carry one stream of plain bytes.

#include "cdi_core_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

typedef struct {
  CdiCoreCbData core_cb_data;
  CdiSgList sgl;  ///< The application's until CdiCoreRxFreeBuffer(). Empty after a failure.
} CdiRawRxCbData;

typedef struct {
  CdiCoreCbData core_cb_data;
} CdiRawTxCbData;

typedef void (*CdiRawRxCallback)(const CdiRawRxCbData* data);
/// Runs once for each accepted payload, when its outcome is known and its memory is free.
typedef void (*CdiRawTxCallback)(const CdiRawTxCbData* data);

// Neither waits for a peer. `made` is set before the first callback.
CDI_INTERFACE CdiReturnStatus CdiRawTxCreate(CdiTxConfigData* config, CdiRawTxCallback callback,
                                             CdiConnectionHandle* made);
CDI_INTERFACE CdiReturnStatus CdiRawRxCreate(CdiRxConfigData* config, CdiRawRxCallback callback,
                                             CdiConnectionHandle* made);

/// Queues a payload, or returns kCdiStatusNotConnected or kCdiStatusQueueFull. The list is copied;
/// the bytes must stay as they are until the callback. A `max_latency_us` of 0 sets no deadline.
CDI_INTERFACE CdiReturnStatus CdiRawTxPayload(CdiConnectionHandle connection,
                                              const CdiCoreTxPayloadConfig* payload,
                                              const CdiSgList* list, int max_latency_us);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
