#pragma once

#include <algorithm>
#include <cstdint>

#include "net/url.hpp"

namespace framewire::detail {

/// About the most that one end of a connection pins besides its frames, known without a device.
inline std::uint64_t adapter_buffer_bytes(const Url& url, bool receives) {
  constexpr std::uint64_t kMiB = 1 << 20;
  if (url.scheme == "cdi" && url.option("provider").value_or("efa") == "efa") {
    return (receives ? 21 : 3) * kMiB;
  }
  if (url.scheme != "efa") return 0;
  // Each of two lanes has three buffers for each operation of its window, and the provider's own.
  const auto window = url.number("window", 128, 4, 1024);
  const auto packet = url.number("packet", 8192, 1024, 65536);
  if (!window || !packet) return 0;  // The adapter will refuse it.
  return 2 * kMiB + *window * std::max<std::uint64_t>(*packet, 8192) * 2 * 3;
}

}  // namespace framewire::detail
