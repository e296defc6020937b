#pragma once

#include <string_view>

#include "base/errors.hpp"
#include "framewire/stream_info.hpp"

namespace framewire::detail {

inline constexpr std::size_t kMaxNameBytes = 255;
inline constexpr std::size_t kMaxAttributeBytes = 8192;

/// What both ends require of a stream's name, attributes and size.
inline Result<void> check_stream(std::string_view name, const Format& format,
                                 const Attributes& attributes, std::uint64_t payload_limit_bytes) {
  if (name.empty() || name.size() > kMaxNameBytes) {
    return fail(Errc::invalid_argument, "a stream's name has 1 to {} bytes, not {}", kMaxNameBytes,
                name.size());
  }
  std::size_t attribute_bytes = 0;
  for (const auto& [key, value] : attributes) attribute_bytes += key.size() + value.size() + 4;
  if (attribute_bytes > kMaxAttributeBytes) {
    return fail(Errc::limit_exceeded, "attributes of {} bytes are past the limit of {}",
                attribute_bytes, kMaxAttributeBytes);
  }
  FRAMEWIRE_TRY(validate(format));
  if (max_payload_bytes(format) > payload_limit_bytes) {
    return fail(Errc::limit_exceeded, "payloads of {} bytes are past the limit of {} a payload",
                max_payload_bytes(format), payload_limit_bytes);
  }
  return {};
}

}  // namespace framewire::detail
