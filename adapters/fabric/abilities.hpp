#pragma once

#include <cstdint>
#include <string_view>

#include "adapter/data_path.hpp"
#include "adapters/fabric/endpoint.hpp"
#include "adapters/fabric/settings.hpp"

namespace framewire::detail::fabric {

/// How a large payload crosses, from the dearest way to the cheapest. Two ends use the lower.
enum class Carriage : std::uint8_t {
  packets,   ///< No writes: the core splits it into sends.
  emulated,  ///< Writes that the provider makes of messages.
  pulled,    ///< Writes that the target's device fetches by RDMA read.
  device,    ///< Writes by the device.
};

std::string_view to_string(Carriage carriage);

struct Abilities {
  Carriage carriage = Carriage::packets;
  bool writes_use_receives = false;  ///< FI_RX_CQ_DATA.
  Capabilities capabilities;
};

/// The most buffers that we put in one operation.
inline constexpr std::uint32_t kMaxSources = 4;

/// How many operations, and how many receives, an endpoint of this offer is given at once.
std::uint32_t window_for(const Info& offer, const Settings& settings);

/// For the endpoint of one lane, at a sender or at a receiver.
EndpointOptions lane_options(const Info& offer, const Settings& settings, bool sends);

/// What an endpoint can do, within what the settings allow. efa-direct checks none of its limits.
Result<Abilities> abilities_of(const Info& offer, const Endpoint& endpoint,
                               const Settings& settings);

}  // namespace framewire::detail::fabric
