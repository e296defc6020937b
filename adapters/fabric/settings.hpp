#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "net/url.hpp"

namespace framewire::detail::fabric {

enum class Scheme : std::uint8_t { efa, fabric };

/// What a URL asks of libfabric. docs/efa.md describes each option.
struct Settings {
  std::string provider;
  std::string fabric;  ///< For the efa provider: "efa" or "efa-direct".
  std::string device;  ///< Empty means the first.
  bool writes = true;
  std::uint32_t window = 128;
  std::uint32_t packet_bytes = 8192;

  static std::span<const std::string_view> option_names(Scheme scheme);
  static Result<Settings> read(Scheme scheme, const Url& url);
};

}  // namespace framewire::detail::fabric
