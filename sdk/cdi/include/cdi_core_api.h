#pragma once

// Adapters, connections and scatter-gather lists.
//
// Every call may be made from any thread. Callbacks run on threads of their connection, never on
// an I/O thread, so they may take their time, send, and free buffers. They cannot destroy a
// connection, an endpoint or an adapter, or shut down: those calls return kCdiStatusNonFatal there.
// What a callback's argument points to lasts until it returns, except for a received payload.

#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "cdi_log_enums.h"
#include "cdi_statistics.h"
#include "cdi_status.h"
#include "cdi_utility_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

// The release of the AWS CDI SDK that these headers follow, and its protocol.
#define CDI_SDK_VERSION 3
#define CDI_SDK_MAJOR_VERSION 0
#define CDI_SDK_MINOR_VERSION 2
#define CDI_PROTOCOL_VERSION 2
#define CDI_PROTOCOL_MAJOR_VERSION 3
#define CDI_PROBE_VERSION 5

// Programs size their arrays by these. They limit nothing in this library.
#define CDI_MAX_SIMULTANEOUS_CONNECTIONS (30)
#define CDI_MAX_ENDPOINTS_PER_CONNECTION (5)
#define CDI_MAX_SIMULTANEOUS_TX_PAYLOAD_SGL_ENTRIES_PER_CONNECTION (28000)
#define CDI_MAX_RX_PAYLOAD_OUT_OF_ORDER_BUFFER (8192)
#define CDI_MAX_RX_PACKET_OUT_OF_ORDER_WINDOW (5000)
#define CDI_MAX_LOG_FILENAME_LENGTH (1024)

// Defaults and limits of the settings below.
#define CDI_MAX_SIMULTANEOUS_TX_PAYLOADS_PER_CONNECTION (8)
#define CDI_MAX_SIMULTANEOUS_RX_PAYLOADS_PER_CONNECTION (32)
#define CDI_ENABLED_RX_BUFFER_DELAY_DEFAULT_MS (67)
#define CDI_MAXIMUM_RX_BUFFER_DELAY_MS (100)
#define CDI_RX_BUFFER_DELAY_BUFFER_MS_DIVISOR (10)

struct timespec;  // Strict C99 has none in <time.h>.
typedef struct CdiLogMethodData CdiLogMethodData;

// A handle is never reused. Once its object has gone, calls return kCdiStatusInvalidHandle.
typedef struct CdiAdapterState* CdiAdapterHandle;
typedef struct CdiConnectionState* CdiConnectionHandle;
typedef struct CdiEndpointState* CdiEndpointHandle;
typedef struct CdiMemoryState* CdiMemoryHandle;

typedef struct CdiSglEntry {
  void* address_ptr;
  int size_in_bytes;
  void* internal_data_ptr;
  struct CdiSglEntry* next_ptr;
} CdiSglEntry;

/// A payload in pieces, whose sizes must add up to `total_data_size`.
typedef struct {
  int total_data_size;
  CdiSglEntry* sgl_head_ptr;
  CdiSglEntry* sgl_tail_ptr;
  void* internal_data_ptr;  ///< In a received list, what CdiCoreRxFreeBuffer() goes by.
} CdiSgList;

/// Travels with a payload, unchanged.
typedef struct {
  CdiPtpTimestamp origination_ptp_timestamp;
  uint64_t payload_user_data;
} CdiCoreExtraData;

typedef struct {
  CdiCoreExtraData core_extra_data;
  CdiUserCbParameter user_cb_param;
  int unit_size;  ///< Ignored.
} CdiCoreTxPayloadConfig;

/// What every payload callback is told.
typedef struct {
  CdiReturnStatus status_code;
  const char* err_msg_str;  ///< NULL with kCdiStatusOk.
  CdiConnectionHandle connection_handle;
  CdiCoreExtraData core_extra_data;
  CdiUserCbParameter user_cb_param;  ///< The payload's when sending, else the receiver's.
} CdiCoreCbData;

typedef enum {
  kCdiConnectionStatusDisconnected,
  kCdiConnectionStatusConnected,
} CdiConnectionStatus;

typedef struct {
  CdiConnectionStatus status_code;
  const char* err_msg_str;                      ///< Why the peer was lost; NULL when connected.
  CdiEndpointHandle tx_stream_endpoint_handle;  ///< NULL at a receiver.
  const char* remote_ip_str;
  int remote_dest_port;
  CdiUserCbParameter connection_user_cb_param;
  // These three are not reported: 0.
  uint8_t negotiated_version_num;
  uint8_t negotiated_major_version_num;
  uint8_t negotiated_probe_version_num;
} CdiCoreConnectionCbData;

/// Runs when a peer comes or goes, in order with that peer's payload callbacks.
typedef void (*CdiCoreConnectionCallback)(const CdiCoreConnectionCbData* data);

/// AWS CDI's wire over EFA, plain UDP, or libfabric's sockets provider. The environment variable
/// FRAMEWIRE_CDI_ADAPTER overrides the choice.
typedef enum {
  kCdiAdapterTypeEfa,
  kCdiAdapterTypeSocket,
  kCdiAdapterTypeSocketLibfabric,
} CdiAdapterTypeSelection;

typedef struct {
  const char* adapter_ip_addr_str;  ///< Where receivers listen, unless they name another address.
  uint64_t tx_buffer_size_bytes;
  void* ret_tx_buffer_ptr;  ///< Set to memory of that size, which RDMA sends without a copy.
  CdiAdapterTypeSelection adapter_type;
} CdiAdapterData;

typedef struct {
  CdiAdapterHandle adapter_handle;
  const char* dest_ip_addr_str;  ///< An IPv4 or IPv6 address, or a host's name.
  int dest_port;
  const char* bind_ip_addr_str;      ///< The local address to send from, or NULL.
  int shared_thread_id;              ///< Connections with one number above 0 share an I/O thread.
  int thread_core_num;               ///< The I/O thread's core, or -1 for any.
  int max_simultaneous_tx_payloads;  ///< For each endpoint, up to 1024; 0 means 8.
  int max_simultaneous_tx_payload_sgl_entries;  ///< Ignored: each payload may have 65536.
  const char* connection_name_str;
  CdiLogMethodData* connection_log_method_data_ptr;  ///< NULL means the global log.
  CdiCoreConnectionCallback connection_cb_ptr;
  CdiUserCbParameter connection_user_cb_param;
  CdiCoreStatsCallback stats_cb_ptr;
  CdiUserCbParameter stats_user_cb_param;
  CdiStatsConfigData stats_config;
} CdiTxConfigData;

/// Whether a received list always has one entry, or may have one for each packet.
typedef enum { kCdiLinearBuffer = 0, kCdiSgl = 1 } CdiBufferType;

/// Members that CdiTxConfigData has too mean the same here.
typedef struct {
  CdiAdapterHandle adapter_handle;
  int dest_port;                 ///< The port to listen at.
  const char* bind_ip_addr_str;  ///< The address to listen at; NULL means the adapter's.
  int shared_thread_id;
  int thread_core_num;
  CdiBufferType rx_buffer_type;
  int buffer_delay_ms;          ///< Hold payloads until they are this old: up to 100; -1 means 67.
  uint64_t linear_buffer_size;  ///< With kCdiLinearBuffer, the largest payload to hand over.
  int max_simultaneous_rx_payloads_per_connection;  ///< For each stream, up to 1024; 0 means 32.
  CdiUserCbParameter user_cb_param;
  const char* connection_name_str;
  CdiLogMethodData* connection_log_method_data_ptr;
  CdiCoreConnectionCallback connection_cb_ptr;
  CdiUserCbParameter connection_user_cb_param;
  CdiCoreStatsCallback stats_cb_ptr;
  CdiUserCbParameter stats_user_cb_param;
  CdiStatsConfigData stats_config;
} CdiRxConfigData;

typedef struct {
  const char* namespace_str;
  const char* region_str;
  const char* dimension_domain_str;
} CdiCloudWatchConfigData;

typedef struct {
  CdiLogLevel default_log_level;
  const CdiLogMethodData* global_log_method_data_ptr;
  const CdiCloudWatchConfigData* cloudwatch_config_ptr;  ///< Ignored, with a notice in the log.
} CdiCoreConfigData;

/// How long each side bears a silent peer at most.
typedef struct {
  uint64_t tx_retry_timeout_ms;
  uint64_t rx_wait_timeout_ms;
} CdiCoreReadOnlySettings;

/// Comes before the first adapter. A second call without a shutdown returns kCdiStatusNonFatal.
CDI_INTERFACE CdiReturnStatus CdiCoreInitialize(const CdiCoreConfigData* config);
/// Destroys the connections and adapters that are left.
CDI_INTERFACE CdiReturnStatus CdiCoreShutdown(void);

CDI_INTERFACE CdiReturnStatus CdiCoreNetworkAdapterInitialize(CdiAdapterData* data,
                                                              CdiAdapterHandle* made);
/// Destroys the adapter's connections too.
CDI_INTERFACE CdiReturnStatus CdiCoreNetworkAdapterDestroy(CdiAdapterHandle adapter);

/// By its return every accepted payload has had its transmit callback, every received buffer is
/// freed, and no callback of the connection runs again.
CDI_INTERFACE CdiReturnStatus CdiCoreConnectionDestroy(CdiConnectionHandle connection);

/// Starts a new period now.
CDI_INTERFACE CdiReturnStatus CdiCoreStatsReconfigure(CdiConnectionHandle connection,
                                                      const CdiStatsConfigData* config);

/// Hands a received payload back, in its callback or later through a copy of the list. The empty
/// list of a failed payload may be passed too.
CDI_INTERFACE CdiReturnStatus CdiCoreRxFreeBuffer(const CdiSgList* list);

/// Copies up to `bytes` from `offset` on. Returns how many, or -1 for a null or negative argument.
CDI_INTERFACE int CdiCoreGather(const CdiSgList* list, int offset, void* target, int bytes);

CDI_INTERFACE void CdiCoreGetUtcTime(struct timespec* now);
CDI_INTERFACE uint64_t CdiCoreGetUtcTimeMicroseconds(void);
CDI_INTERFACE uint64_t CdiCoreGetTaiTimeMicroseconds(void);
/// Returns the time, and stores it too unless `now` is NULL.
CDI_INTERFACE CdiPtpTimestamp CdiCoreGetPtpTimestamp(CdiPtpTimestamp* now);

CDI_INTERFACE const CdiCoreReadOnlySettings* CdiCoreGetSettings(void);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
