#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string_view>

#include "probe/cdi/basics.hpp"

// A first packet's extra data makes its payload an AVM one. A RAW payload has none.

namespace framewire::probe::cdi {

inline constexpr std::size_t kMaxUriBytes = 256;
inline constexpr std::size_t kMaxConfigBytes = 1024;
/// With a config.
inline constexpr std::size_t kMaxExtraBytes = 1290;
/// Without one. They are the first bytes of the longer form.
inline constexpr std::size_t kStreamIdBytes = 2;

struct ConfigView {
  std::string_view uri{};   ///< Up to kMaxUriBytes.
  std::string_view data{};  ///< Up to kMaxConfigBytes.

  friend bool operator==(const ConfigView&, const ConfigView&) = default;
};

/// It refers to the bytes that it was decoded from.
struct AvmExtra {
  std::uint16_t stream_id = 0;
  std::optional<ConfigView> config{};

  friend bool operator==(const AvmExtra&, const AvmExtra&) = default;
};

/// Returns the part of `buffer` that holds it.
Bytes encode(const AvmExtra& extra, std::span<std::byte, kMaxExtraBytes> buffer) noexcept;

/// Nothing if it lacks a stream identifier, or if its config claims an impossible size.
std::optional<AvmExtra> decode_extra(Bytes extra) noexcept;

}  // namespace framewire::probe::cdi
