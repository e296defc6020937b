#pragma once

#include <cstdint>

namespace framewire::probe::cdi {

/// The two sets of packet layouts.
enum class Protocol : std::uint8_t { v1, v2 };

/// The three bytes that lead every control packet.
struct Version {
  std::uint8_t protocol = 0;
  std::uint8_t major = 0;
  std::uint8_t probe = 0;

  [[nodiscard]] constexpr Protocol layouts() const noexcept {
    return protocol < 2 ? Protocol::v1 : Protocol::v2;
  }

  /// Whether it has the Version command. Without that, the Reset exchange settles everything.
  [[nodiscard]] constexpr bool negotiates() const noexcept { return probe >= 3; }

  /// Whether replies go to a datagram's source port, instead of the port that it names.
  [[nodiscard]] constexpr bool hears_at_source_port() const noexcept { return probe >= 4; }

  /// Whether the AWS CDI SDK moves this version's data with libfabric 1.9, instead of 1.15.2.
  [[nodiscard]] constexpr bool implies_libfabric_1_9() const noexcept {
    return protocol < 2 || (protocol == 2 && major < 3);
  }

  /// The version of a Reset: protocol 1, which every peer can read.
  [[nodiscard]] constexpr Version for_reset() const noexcept { return {1, 0, probe}; }

  friend bool operator==(Version, Version) = default;
};

/// That of AWS CDI SDK 3.0.
inline constexpr Version kCurrentVersion{2, 3, 5};

/// The version that two ends settle on: the older one's, and the peer's between equals.
constexpr Version negotiate(Version own, Version peer) noexcept {
  if (own.negotiates() != peer.negotiates()) return own.negotiates() ? peer : own;
  if (own.protocol != peer.protocol) return own.protocol < peer.protocol ? own : peer;
  return own.major < peer.major ? own : peer;
}

}  // namespace framewire::probe::cdi
