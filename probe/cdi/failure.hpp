#pragma once

#include <cstdint>
#include <string_view>

namespace framewire::probe::cdi {

/// Why a handshake, or the connection that it made, has ended.
enum class Failure : std::uint8_t {
  unreachable,
  no_version,
  no_probe,
  silent,
  reset,
  restarted,
  data_path,
};

constexpr std::string_view describe(Failure failure) noexcept {
  switch (failure) {
    case Failure::unreachable: return "nothing listens at the peer's control port";
    case Failure::no_version: return "version stage: the peer did not go on after the reset";
    case Failure::no_probe:
      return "probe stage: the probe packets did not get through; both ends need the same "
             "provider, libfabric versions that work together, and an open data path";
    case Failure::silent: return "the peer has been silent";
    case Failure::reset: return "the peer reset the connection";
    case Failure::restarted: return "the peer has restarted";
    case Failure::data_path: break;
  }
  return "the data path failed";
}

}  // namespace framewire::probe::cdi
