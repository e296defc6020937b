#include <strings.h>

#include "common/name_table.hpp"

namespace framewire::detail::cdi_api {
namespace {

constexpr auto kAdapterNames = name_table("EFA", "SOCKET", "SOCKET_LIBFABRIC");
constexpr auto kBufferNames = name_table("LINEAR", "SGL");
constexpr auto kProtocolNames = name_table("RAW", "AVM");
constexpr auto kLogMethodNames =
    name_table("LogMethodStdout", "LogMethodCallback", "LogMethodFile");
constexpr auto kLogComponentNames =
    name_table("GENERIC", "PAYLOAD_CONFIG", "PERFORMANCE_METRICS", "PROBE", "ENDPOINT_MANAGER");
constexpr auto kLogLevelNames =
    name_table("FATAL", "CRITICAL", "ERROR", "WARNING", "INFO", "VERBOSE", "DEBUG");
constexpr auto kConnectionNames = name_table("Disconnected", "Connected");

}  // namespace

}  // namespace framewire::detail::cdi_api

namespace api = framewire::detail::cdi_api;

const CdiEnumStringKey* CdiUtilityKeyGetArray(CdiEnumStringKeyType type) {
  switch (type) {
    case kKeyAdapterType: return api::kAdapterNames.data();
    case kKeyBufferType: return api::kBufferNames.data();
    case kKeyConnectionProtocolType: return api::kProtocolNames.data();
    case kKeyLogMethod: return api::kLogMethodNames.data();
    case kKeyLogComponent: return api::kLogComponentNames.data();
    case kKeyLogLevel: return api::kLogLevelNames.data();
    case kKeyConnectionStatus: return api::kConnectionNames.data();
  }
  return nullptr;
}

const char* CdiUtilityEnumValueToString(const CdiEnumStringKey* table, int value) {
  for (; table != nullptr && table->name_str != nullptr; ++table) {
    if (table->enum_value == value) return table->name_str;
  }
  return nullptr;
}

int CdiUtilityStringToEnumValue(const CdiEnumStringKey* table, const char* name) {
  for (; name != nullptr && table != nullptr && table->name_str != nullptr; ++table) {
    if (::strcasecmp(table->name_str, name) == 0) return table->enum_value;
  }
  return CDI_INVALID_ENUM_VALUE;
}

const char* CdiUtilityKeyEnumToString(CdiEnumStringKeyType type, int value) {
  return CdiUtilityEnumValueToString(CdiUtilityKeyGetArray(type), value);
}

int CdiUtilityKeyStringToEnum(CdiEnumStringKeyType type, const char* name) {
  return CdiUtilityStringToEnumValue(CdiUtilityKeyGetArray(type), name);
}
