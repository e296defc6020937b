#pragma once

// Makes and reads the configs of the baseline profiles 01.00 and 02.00, whose structures are in
// cdi_baseline_profile_01_00_api.h. A version that is 0.0 or NULL means 01.00.

#include <stdbool.h>

#include "cdi_avm_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

typedef struct {
  int major;
  int minor;
} CdiAvmBaselineProfileVersion;

typedef enum {
  kCdiAvmNotBaseline,
  kCdiAvmVideo,
  kCdiAvmAudio,
  kCdiAvmAncillary,
} CdiBaselineAvmPayloadType;

#define CDI_BASELINE_AVM_PAYLOAD_TYPE_ENUM_COUNT (kCdiAvmAncillary)

typedef struct CdiAvmBaselineConfig CdiAvmBaselineConfig;

/// How every CdiAvmBaselineConfig begins.
typedef struct {
  CdiBaselineAvmPayloadType payload_type;
  CdiAvmBaselineProfileVersion version;
} CdiAvmBaselineConfigCommon;

typedef enum {
  kKeyAvmPayloadType,
  kKeyAvmVideoSamplingType,
  kKeyAvmVideoAlphaChannelType,
  kKeyAvmVideoBitDepthType,
  kKeyAvmVideoColorimetryType,
  kKeyAvmVideoTcsType,
  kKeyAvmVideoRangeType,
  kKeyAvmAudioChannelGroupingType,
  kKeyAvmAudioSampleRateType,
} CdiAvmBaselineEnumStringKeyTypes;

/// `unit_bits`, which may be NULL, receives what CdiAvmGetBaselineUnitSize() gives.
CDI_INTERFACE CdiReturnStatus CdiAvmMakeBaselineConfiguration(const CdiAvmBaselineConfig* baseline,
                                                              CdiAvmConfig* config, int* unit_bits);

/// After a failure the payload type is kCdiAvmNotBaseline. kCdiStatusProfileNotSupported means
/// another version, and kCdiStatusNonFatal another URI or a wrong item.
CDI_INTERFACE CdiReturnStatus CdiAvmParseBaselineConfiguration(const CdiAvmConfig* config,
                                                               CdiAvmBaselineConfig* baseline);

/// The bits of a pixel group, of one sample of every channel, or of an ancillary word.
CDI_INTERFACE CdiReturnStatus CdiAvmGetBaselineUnitSize(const CdiAvmBaselineConfig* baseline,
                                                        int* unit_bits);

// The same three. `baseline` must point to the start of a whole CdiAvmBaselineConfig.
CDI_INTERFACE CdiReturnStatus CdiAvmMakeBaselineConfiguration2(
    const CdiAvmBaselineConfigCommon* baseline, CdiAvmConfig* config, int* unit_bits);
CDI_INTERFACE CdiReturnStatus
CdiAvmParseBaselineConfiguration2(const CdiAvmConfig* config, CdiAvmBaselineConfigCommon* baseline);
CDI_INTERFACE CdiReturnStatus CdiAvmGetBaselineUnitSize2(const CdiAvmBaselineConfigCommon* baseline,
                                                         int* unit_bits);

// As the look-ups of cdi_utility_api.h, in one version's spelling.
CDI_INTERFACE const CdiEnumStringKey* CdiAvmKeyGetArray(
    CdiAvmBaselineEnumStringKeyTypes type, const CdiAvmBaselineProfileVersion* version);
CDI_INTERFACE const char* CdiAvmKeyEnumToString(CdiAvmBaselineEnumStringKeyTypes type, int value,
                                                const CdiAvmBaselineProfileVersion* version);
CDI_INTERFACE int CdiAvmKeyStringToEnum(CdiAvmBaselineEnumStringKeyTypes type, const char* name,
                                        const CdiAvmBaselineProfileVersion* version);

/// Reads text such as "02.00".
CDI_INTERFACE bool CdiAvmParseBaselineVersionString(const char* text,
                                                    CdiAvmBaselineProfileVersion* version);
/// Also checks that the library has that profile. `version` may be NULL.
CDI_INTERFACE CdiReturnStatus CdiAvmValidateBaselineVersionString(
    CdiBaselineAvmPayloadType type, const char* text, CdiAvmBaselineProfileVersion* version);

// NOLINTEND(modernize-use-using, readability-identifier-naming)
