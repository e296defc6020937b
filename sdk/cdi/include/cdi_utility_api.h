#pragma once

// Enumerators as text, and timestamp arithmetic.

#include <stdbool.h>
#include <stdint.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

#ifdef __cplusplus
#define CDI_INTERFACE extern "C" __attribute__((visibility("default")))
#else
#define CDI_INTERFACE __attribute__((visibility("default")))
#endif

#define CDI_INVALID_ENUM_VALUE (-1)

/// TAI since 1970.
typedef struct CdiPtpTimestamp {
  uint32_t seconds;
  uint32_t nanoseconds;
} CdiPtpTimestamp;

/// One row of a table of names. The row after the last has a null name.
typedef struct {
  int enum_value;
  const char* name_str;
} CdiEnumStringKey;

typedef enum {
  kKeyAdapterType,
  kKeyBufferType,
  kKeyConnectionProtocolType,
  kKeyLogMethod,
  kKeyLogComponent,
  kKeyLogLevel,
  kKeyConnectionStatus,
} CdiEnumStringKeyType;

typedef enum { kProtocolTypeRaw, kProtocolTypeAvm } CdiConnectionProtocolType;

// A failed look-up gives NULL or CDI_INVALID_ENUM_VALUE. Names match in any letter case.
CDI_INTERFACE const CdiEnumStringKey* CdiUtilityKeyGetArray(CdiEnumStringKeyType type);
CDI_INTERFACE const char* CdiUtilityEnumValueToString(const CdiEnumStringKey* table, int value);
CDI_INTERFACE int CdiUtilityStringToEnumValue(const CdiEnumStringKey* table, const char* name);
CDI_INTERFACE const char* CdiUtilityKeyEnumToString(CdiEnumStringKeyType type, int value);
CDI_INTERFACE int CdiUtilityKeyStringToEnum(CdiEnumStringKeyType type, const char* name);

/// What an RTP clock of `rate_hz` that began at the epoch reads at `time`.
CDI_INTERFACE uint32_t CdiUtilityPtpToRtp(const CdiPtpTimestamp* time, uint32_t rate_hz);
CDI_INTERFACE uint64_t CdiUtilityPtpTimestampToMicroseconds(const CdiPtpTimestamp* time);

static inline const char* CdiUtilityBoolToString(bool value) { return value ? "true" : "false"; }

// NOLINTEND(modernize-use-using, readability-identifier-naming)
