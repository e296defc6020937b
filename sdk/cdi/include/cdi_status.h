#pragma once

// What the calls return. The cause of a failure goes to the log, in words.

#include "cdi_utility_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

/// The values never change. Some belong to parts of AWS CDI that this library lacks.
typedef enum {
  kCdiStatusOk = 0,
  kCdiStatusFatal = 1,
  kCdiStatusNotEnoughMemory = 2,
  kCdiStatusNotInitialized = 3,
  kCdiStatusMaxLatencyExceeded = 4,
  kCdiStatusInvalidHandle = 5,
  kCdiStatusInvalidParameter = 6,
  kCdiStatusNotConnected = 7,
  kCdiStatusQueueFull = 8,
  kCdiStatusInvalidConnectionType = 9,
  kCdiStatusRxPayloadError = 10,
  kCdiStatusRxWrongProtocolType = 11,
  kCdiStatusCreateLogFailed = 12,
  kCdiStatusCreateThreadFailed = 13,
  kCdiStatusShuttingDown = 14,
  kCdiStatusWrongDirection = 15,
  kCdiStatusGetPortFailed = 16,
  kCdiStatusNotReady = 17,
  kCdiStatusSendFailed = 18,
  kCdiStatusAllocationFailed = 19,
  kCdiStatusOpenFailed = 20,
  kCdiStatusDuplicateConnection = 21,
  kCdiStatusInvalidSgl = 22,
  kCdiStatusEndpointManagerState = 23,
  kCdiStatusBufferOverflow = 24,
  kCdiStatusRxPayloadMissing = 25,
  kCdiStatusArraySizeExceeded = 26,
  kCdiStatusNonFatal = 27,
  kCdiStatusCloudWatchNotEnabled = 28,
  kCdiStatusCloudWatchThrottling = 29,
  kCdiStatusCloudWatchInvalidCredentials = 30,
  kCdiStatusInternalIdle = 31,
  kCdiStatusAdapterDuplicateEntry = 32,
  kCdiStatusProfileNotSupported = 33,
  kCdiStatusProbePacketCrcError = 34,
  kCdiStatusProbePacketInvalidSize = 35,
  kCdiStatusRxPayloadBackPressure = 36,
  kCdiStatusDuplicateBaselineVersion = 37,
  kCdiStatusInvalidPayload = 38,
  kCdiStatusLibraryLoadFailed = 39,
  kCdiStatusLibrarySymbolNotFound = 40,
  kCdiStatusLibraryWrongVersion = 41,
  kCdiStatusRetry = 42,
} CdiReturnStatus;

/// Never NULL.
CDI_INTERFACE const char* CdiCoreStatusToString(CdiReturnStatus status);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
