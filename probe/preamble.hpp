#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

namespace framewire::probe {

/// A secret of one connection, with which its data lanes claim it.
using LaneToken = std::array<std::byte, 16>;

/// The first bytes on every socket, which say what it is for. A control channel gets one back.
struct Preamble {
  enum class Use : std::uint8_t {
    control = 1,
    lane = 2,
    barred = 3,  ///< A listener's only word to an address that it does not allow.
  };

  Use use = Use::control;
  bool keyed = false;  ///< A control channel goes on in TLS.
  std::uint16_t lane = 0;
  LaneToken token{};

  friend bool operator==(const Preamble&, const Preamble&) = default;
};

using PreambleBytes = std::array<std::byte, 24>;

PreambleBytes encode(const Preamble& preamble);

/// Nothing if these are another protocol's bytes.
std::optional<Preamble> decode_preamble(const PreambleBytes& bytes);

}  // namespace framewire::probe
