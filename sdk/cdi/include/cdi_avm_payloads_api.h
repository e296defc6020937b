#pragma once

// Packs and unpacks the SMPTE ST 291 packets of an ancillary payload.

#include <stdbool.h>
#include <stdint.h>

#include "cdi_core_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

#define CDI_MAX_ANC_USER_DATA_WORDS (255)

typedef enum {
  kCdiFieldKindUnspecified = 0,
  kCdiFieldKindInvalid = 1,
  kCdiFieldKindInterlacedFirst = 2,
  kCdiFieldKindInterlacedSecond = 3,
} CdiFieldKind;

typedef struct {
  // Where the packet lay in its payload, in bytes. Packing ignores both.
  int packet_offset;
  int packet_size;
  bool is_color_difference_channel;
  unsigned line_number : 11;
  unsigned horizontal_offset : 12;
  bool is_valid_source_stream_number;
  unsigned source_stream_number : 7;
  uint8_t did;
  uint8_t sdid;
  uint8_t data_count;
  uint8_t user_data[CDI_MAX_ANC_USER_DATA_WORDS];  ///< Without their two parity bits.
} CdiAvmAncillaryDataPacket;

/// Returns the next packet to pack, or NULL after the last.
typedef const CdiAvmAncillaryDataPacket*(CdiAvmPacketizeAncCallback)(void* context);

/// Gets each packet in order, then NULL with the faults of the whole payload. Of a packet with a
/// fault, only its place, `did` and `sdid` are given.
typedef void(CdiAvmUnpacketizeAncCallback)(void* context, CdiFieldKind field,
                                           const CdiAvmAncillaryDataPacket* packet,
                                           bool has_parity_error, bool has_checksum_error);

/// The bytes that `packets` packets take, each with its number of user words.
CDI_INTERFACE int CdiAvmGetAncillaryDataPayloadSize(uint16_t packets, uint8_t word_counts[]);

/// `bytes` holds the buffer's size, and receives the payload's, or 0 after a failure.
CDI_INTERFACE CdiReturnStatus CdiAvmPacketizeAncillaryData(CdiAvmPacketizeAncCallback* produce,
                                                           CdiFieldKind field, void* context,
                                                           char* buffer, int* bytes);

/// kCdiStatusRxPayloadError follows a wrong parity or checksum. kCdiStatusInvalidPayload, with no
/// callback, means that the lengths or the number of packets are wrong.
CDI_INTERFACE CdiReturnStatus CdiAvmUnpacketizeAncillaryData(const CdiSgList* list,
                                                             CdiAvmUnpacketizeAncCallback* consume,
                                                             void* context);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
