#pragma once

// Connections that carry numbered streams of audio, video and metadata. What cdi_raw_api.h says of
// callbacks and memory holds here too.

#include <stdint.h>

#include "cdi_core_api.h"
#include "cdi_raw_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

/// Describes a stream's payloads. cdi_baseline_profile_api.h makes and reads the usual ones.
typedef struct {
  char uri[257];
  uint8_t data[1024];
  int data_size;
} CdiAvmConfig;

typedef struct {
  uint16_t stream_identifier;
} CdiAvmExtraData;

typedef struct {
  CdiCoreTxPayloadConfig core_config_data;
  CdiAvmExtraData avm_extra_data;
} CdiAvmTxPayloadConfig;

typedef struct {
  CdiCoreCbData core_cb_data;
  CdiAvmExtraData avm_extra_data;
  CdiAvmConfig* config_ptr;  ///< NULL if the payload was sent without one.
  CdiSgList sgl;
} CdiAvmRxCbData;

typedef struct {
  CdiCoreCbData core_cb_data;
  CdiAvmExtraData avm_extra_data;
} CdiAvmTxCbData;

typedef void (*CdiAvmRxCallback)(const CdiAvmRxCbData* data);
typedef void (*CdiAvmTxCallback)(const CdiAvmTxCbData* data);

/// One receiver of a transmitter that has several.
typedef struct {
  const char* dest_ip_addr_str;
  int dest_port;
  const char* stream_name_str;  ///< For the statistics; may be NULL.
} CdiTxConfigDataStream;

/// Takes streams from any number of transmitters.
CDI_INTERFACE CdiReturnStatus CdiAvmRxCreate(CdiRxConfigData* config, CdiAvmRxCallback callback,
                                             CdiConnectionHandle* made);

CDI_INTERFACE CdiReturnStatus CdiAvmTxCreate(CdiTxConfigData* config, CdiAvmTxCallback callback,
                                             CdiConnectionHandle* made);
/// A null `config` leaves the stream's last one in force.
CDI_INTERFACE CdiReturnStatus CdiAvmTxPayload(CdiConnectionHandle connection,
                                              const CdiAvmTxPayloadConfig* payload,
                                              const CdiAvmConfig* config, const CdiSgList* list,
                                              int max_latency_us);

/// A transmitter whose receivers are added and removed as endpoints. It has none at first.
CDI_INTERFACE CdiReturnStatus CdiAvmTxStreamConnectionCreate(CdiTxConfigData* config,
                                                             CdiAvmTxCallback callback,
                                                             CdiConnectionHandle* made);
CDI_INTERFACE CdiReturnStatus CdiAvmTxStreamEndpointCreate(CdiConnectionHandle connection,
                                                           CdiTxConfigDataStream* config,
                                                           CdiEndpointHandle* made);
/// Returns after the endpoint's last callback.
CDI_INTERFACE CdiReturnStatus CdiAvmStreamEndpointDestroy(CdiEndpointHandle endpoint);
CDI_INTERFACE CdiReturnStatus CdiAvmEndpointTxPayload(CdiEndpointHandle endpoint,
                                                      const CdiAvmTxPayloadConfig* payload,
                                                      const CdiAvmConfig* config,
                                                      const CdiSgList* list, int max_latency_us);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
