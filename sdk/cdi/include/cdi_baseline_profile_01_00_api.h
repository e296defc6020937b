#pragma once

// Video, audio and ancillary data as the baseline profiles describe them.

#include <stdbool.h>
#include <stdint.h>

#include "cdi_avm_api.h"
#include "cdi_baseline_profile_api.h"

// NOLINTBEGIN(modernize-use-using, readability-identifier-naming): C, under AWS CDI's names.

typedef enum { kCdiAvmVidYCbCr444, kCdiAvmVidYCbCr422, kCdiAvmVidRGB } CdiAvmVideoSampling;

typedef enum { kCdiAvmAlphaUnused, kCdiAvmAlphaUsed } CdiAvmVideoAlphaChannel;

typedef enum {
  kCdiAvmVidBitDepth8,
  kCdiAvmVidBitDepth10,
  kCdiAvmVidBitDepth12
} CdiAvmVideoBitDepth;

typedef enum {
  kCdiAvmVidColorimetryBT601,
  kCdiAvmVidColorimetryBT709,
  kCdiAvmVidColorimetryBT2020,
  kCdiAvmVidColorimetryBT2100,
  kCdiAvmVidColorimetryST2065_1,
  kCdiAvmVidColorimetryST2065_3,
  kCdiAvmVidColorimetryXYZ,
} CdiAvmColorimetry;

/// The transfer characteristic.
typedef enum {
  kCdiAvmVidTcsSDR,
  kCdiAvmVidTcsPQ,
  kCdiAvmVidTcsHLG,
  kCdiAvmVidTcsLinear,
  kCdiAvmVidTcsBT2100LINPQ,
  kCdiAvmVidTcsBT2100LINHLG,
  kCdiAvmVidTcsST2065_1,
  kCdiAvmVidTcsST428_1,
  kCdiAvmVidTcsDensity,
} CdiAvmVideoTcs;

typedef enum {
  kCdiAvmVidRangeNarrow,
  kCdiAvmVidRangeFullProtect,
  kCdiAvmVidRangeFull,
} CdiAvmVideoRange;

/// Frames in the pixel groups of SMPTE ST 2110-20.
typedef struct {
  CdiAvmBaselineProfileVersion version;
  uint16_t width;
  uint16_t height;
  CdiAvmVideoSampling sampling;
  CdiAvmVideoAlphaChannel alpha_channel;
  CdiAvmVideoBitDepth depth;
  uint32_t frame_rate_num;
  uint32_t frame_rate_den;
  CdiAvmColorimetry colorimetry;
  bool interlace;
  bool segmented;  ///< With `interlace`: PsF.
  CdiAvmVideoTcs tcs;
  CdiAvmVideoRange range;
  uint16_t par_width;
  uint16_t par_height;
  // The rectangle that a payload covers. All four are 0 for the whole frame.
  uint16_t start_vertical_pos;
  uint16_t vertical_size;
  uint16_t start_horizontal_pos;
  uint16_t horizontal_size;
} CdiAvmVideoConfig;

/// The groups of SMPTE ST 2110-30, which have 1, 2, 2, 2, 6, 8, 24 and 4 channels.
typedef enum {
  kCdiAvmAudioM,
  kCdiAvmAudioDM,
  kCdiAvmAudioST,
  kCdiAvmAudioLtRt,
  kCdiAvmAudio51,
  kCdiAvmAudio71,
  kCdiAvmAudio222,
  kCdiAvmAudioSGRP,
} CdiAvmAudioChannelGrouping;

typedef enum { kCdiAvmAudioSampleRate48kHz, kCdiAvmAudioSampleRate96kHz } CdiAvmAudioSampleRate;

/// Interleaved big-endian samples of 24 bits.
typedef struct {
  CdiAvmBaselineProfileVersion version;
  CdiAvmAudioChannelGrouping grouping;
  CdiAvmAudioSampleRate sample_rate_khz;
  char language[3];  ///< Padded with zeros; three letters have no terminator.
} CdiAvmAudioConfig;

typedef struct {
  CdiAvmBaselineProfileVersion version;
} CdiAvmAncillaryDataConfig;

struct CdiAvmBaselineConfig {
  CdiBaselineAvmPayloadType payload_type;
  __extension__ union {
    CdiAvmVideoConfig video_config;
    CdiAvmAudioConfig audio_config;
    CdiAvmAncillaryDataConfig ancillary_data_config;
  };
};

// NOLINTEND(modernize-use-using, readability-identifier-naming)
