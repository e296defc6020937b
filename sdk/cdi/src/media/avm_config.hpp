#pragma once

#include <algorithm>
#include <array>
#include <cstring>
#include <string_view>

#include "cdi_avm_api.h"

namespace framewire::detail::cdi_api {

/// By CdiBaselineAvmPayloadType.
inline constexpr std::array<std::string_view, 4> kBaselineUris{
    "", "https://cdi.elemental.com/specs/baseline-video",
    "https://cdi.elemental.com/specs/baseline-audio",
    "https://cdi.elemental.com/specs/baseline-ancillary-data"};

inline std::string_view uri_of(const CdiAvmConfig& config) {
  return {config.uri, ::strnlen(config.uri, sizeof config.uri)};
}

/// Whether the URI has its terminator, and the size fits the data.
inline bool is_sound(const CdiAvmConfig& config) {
  return uri_of(config).size() < sizeof config.uri &&
         static_cast<std::size_t>(config.data_size) <= sizeof config.data;
}

/// Of a config that is sound.
inline std::string_view data_of(const CdiAvmConfig& config) {
  return {reinterpret_cast<const char*>(config.data), static_cast<std::size_t>(config.data_size)};
}

/// Zeros follow both parts. Returns false, changing nothing, if one is too long.
inline bool assign(CdiAvmConfig& config, std::string_view uri, std::string_view data) {
  if (uri.size() >= sizeof config.uri || data.size() > sizeof config.data) return false;
  config = {};
  std::copy(uri.begin(), uri.end(), config.uri);
  std::copy(data.begin(), data.end(), reinterpret_cast<char*>(config.data));
  config.data_size = static_cast<int>(data.size());
  return true;
}

}  // namespace framewire::detail::cdi_api
