#include <string_view>

#include "cdi_baseline_profile_api.h"
#include "common/boundary.hpp"
#include "common/name_table.hpp"
#include "media/numbers.hpp"

namespace framewire::detail::cdi_api {
namespace {

constexpr auto kPayloadTypeNames = name_table("not baseline", "Video", "Audio", "Ancillary");
constexpr auto kAlphaNames = name_table("Unused", "Used");
constexpr auto kDepthNames = name_table("8bit", "10bit", "12bit");
constexpr auto kColorimetryNames =
    name_table("BT601", "BT709", "BT2020", "BT2100", "ST2065-1", "ST2065-3", "XYZ");
constexpr auto kSampleRateNames = name_table("48kHz", "96kHz");

// These hold the spelling of profile 01.00, then that of 02.00.
constexpr std::array kSamplingNames{name_table("YCbCr444", "YCbCr422", "RGB"),
                                    name_table("YCbCr-4:4:4", "YCbCr-4:2:2", "RGB")};
constexpr std::array kTransferNames{name_table("SDR", "PQ", "HLG", "Linear", "BT2100LINPQ",
                                               "BT2100LINHLG", "ST2065-1", "ST428-1", "Density"),
                                    name_table("SDR", "PQ", "HLG", "LINEAR", "BT2100LINPQ",
                                               "BT2100LINHLG", "ST2065-1", "ST428-1", "DENSITY")};
constexpr std::array kRangeNames{name_table("Narrow", "FullProtect", "Full"),
                                 name_table("NARROW", "FULLPROTECT", "FULL")};
constexpr std::array kGroupingNames{
    name_table("M", "DM", "ST", "LtRt", "51", "71", "222", "SGRP"),
    name_table("SMPTE2110.(M)", "SMPTE2110.(DM)", "SMPTE2110.(ST)", "SMPTE2110.(LtRt)",
               "SMPTE2110.(51)", "SMPTE2110.(71)", "SMPTE2110.(222)", "SMPTE2110.(SGRP)")};

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

const CdiEnumStringKey* CdiAvmKeyGetArray(CdiAvmBaselineEnumStringKeyTypes type,
                                          const CdiAvmBaselineProfileVersion* version) {
  const auto [major, minor] = version == nullptr ? CdiAvmBaselineProfileVersion{} : *version;
  if (major < 0 || major > 2 || minor != 0) return nullptr;
  const std::size_t spelling = major == 2 ? 1 : 0;
  switch (type) {
    case kKeyAvmPayloadType: return api::kPayloadTypeNames.data();
    case kKeyAvmVideoSamplingType: return api::kSamplingNames[spelling].data();
    case kKeyAvmVideoAlphaChannelType: return api::kAlphaNames.data();
    case kKeyAvmVideoBitDepthType: return api::kDepthNames.data();
    case kKeyAvmVideoColorimetryType: return api::kColorimetryNames.data();
    case kKeyAvmVideoTcsType: return api::kTransferNames[spelling].data();
    case kKeyAvmVideoRangeType: return api::kRangeNames[spelling].data();
    case kKeyAvmAudioChannelGroupingType: return api::kGroupingNames[spelling].data();
    case kKeyAvmAudioSampleRateType: return api::kSampleRateNames.data();
  }
  return nullptr;
}

const char* CdiAvmKeyEnumToString(CdiAvmBaselineEnumStringKeyTypes type, int value,
                                  const CdiAvmBaselineProfileVersion* version) {
  return CdiUtilityEnumValueToString(CdiAvmKeyGetArray(type, version), value);
}

int CdiAvmKeyStringToEnum(CdiAvmBaselineEnumStringKeyTypes type, const char* name,
                          const CdiAvmBaselineProfileVersion* version) {
  return CdiUtilityStringToEnumValue(CdiAvmKeyGetArray(type, version), name);
}

bool CdiAvmParseBaselineVersionString(const char* text, CdiAvmBaselineProfileVersion* version) {
  std::array<std::uint32_t, 2> numbers{};
  if (version == nullptr || api::read_numbers(api::text_of(text), ".", 99, numbers) != 2)
    return false;
  *version = {static_cast<int>(numbers[0]), static_cast<int>(numbers[1])};
  return true;
}

CdiReturnStatus CdiAvmValidateBaselineVersionString(CdiBaselineAvmPayloadType type,
                                                    const char* text,
                                                    CdiAvmBaselineProfileVersion* version) {
  CdiAvmBaselineProfileVersion named{};
  if (!CdiAvmParseBaselineVersionString(text, &named)) return kCdiStatusInvalidParameter;
  if (type == kCdiAvmNotBaseline || CdiAvmKeyGetArray(kKeyAvmPayloadType, &named) == nullptr) {
    return kCdiStatusProfileNotSupported;
  }
  if (version != nullptr) *version = named;
  return kCdiStatusOk;
}
