#pragma once

// What a connection's statistics callback is given.

#include <stdbool.h>
#include <stdint.h>

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

#define CDI_MAX_CONNECTION_NAME_STRING_LENGTH (128)
#define CDI_MAX_STREAM_NAME_STRING_LENGTH (CDI_MAX_CONNECTION_NAME_STRING_LENGTH + 10)

/// The application's own pointer, which comes back in a callback.
typedef void* CdiUserCbParameter;

/// Totals since the endpoint was made. A late payload also counts as transferred.
typedef struct {
  uint64_t num_payloads_transferred;
  uint64_t num_payloads_dropped;
  uint64_t num_payloads_late;
  uint64_t num_bytes_transferred;
} CdiPayloadCounterStats;

/// Microseconds from the send call to arrival, for the payloads since the previous report.
typedef struct {
  uint32_t transfer_time_min;
  uint32_t transfer_time_max;
  int transfer_count;
  uint64_t transfer_time_sum;
  uint32_t transfer_time_P50;
  uint32_t transfer_time_P90;
  uint32_t transfer_time_P99;
} CdiPayloadTimeIntervalStats;

typedef struct {
  uint32_t dropped_connection_count;
  uint32_t probe_command_retry_count;  ///< Not counted: 0.
  int poll_thread_load;                ///< Not measured: -1.
  bool connected;
} CdiAdapterEndpointStats;

typedef struct {
  uint64_t timestamp_in_ms_since_epoch;
  char stream_name_str[CDI_MAX_STREAM_NAME_STRING_LENGTH];
  CdiPayloadCounterStats payload_counter_stats;
  CdiPayloadTimeIntervalStats payload_time_interval_stats;
  CdiAdapterEndpointStats endpoint_stats;
} CdiTransferStats;

/// A transmitter has one entry for each endpoint, and a receiver one for all of its senders.
typedef struct {
  int stats_count;
  CdiTransferStats* transfer_stats_array;
  CdiUserCbParameter stats_user_cb_param;
} CdiCoreStatsCbData;

/// Runs after each period, and once more while its connection is being destroyed.
typedef void (*CdiCoreStatsCallback)(const CdiCoreStatsCbData* data);

typedef struct {
  uint32_t stats_period_seconds;  ///< With 0, only the last report is made.
  bool disable_cloudwatch_stats;  ///< Ignored.
} CdiStatsConfigData;

// NOLINTEND(modernize-use-using, readability-identifier-naming)
