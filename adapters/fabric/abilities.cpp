#include "adapters/fabric/abilities.hpp"

#include <algorithm>

#include "adapters/fabric/option_numbers.hpp"
#include "base/errors.hpp"

namespace framewire::detail::fabric {
namespace {

// The efa fabric reports no limit, but the immediate of a write relies on its being one request
// to the device, which takes 1 GiB.
constexpr std::size_t kEfaLongestWrite = std::size_t{1} << 30;

Carriage carriage_of(const Info& offer, const Endpoint& endpoint, const Settings& settings) {
  if (!settings.writes || (offer->caps & FI_RMA) == 0) return Carriage::packets;
  if (offer.provider().starts_with("verbs") || offer.fabric() == "efa-direct") {
    return Carriage::device;
  }
  if (!offer.is_efa()) return Carriage::emulated;
  // Before 1.18 there are no such options, and no device writes.
  if (!endpoint.option<bool>(kOptionEfaEmulatedWrite).value_or(true)) return Carriage::device;
  const bool device_reads = !endpoint.option<bool>(kOptionEfaEmulatedRead).value_or(true);
  // Without reads the provider would send packets too, but wait for its peer after every 32.
  return device_reads ? Carriage::pulled : Carriage::packets;
}

std::size_t longest_packet(const Info& offer, const Endpoint& endpoint) {
  const std::size_t longest =
      endpoint.option<std::size_t>(kOptionMaxMessageBytes).value_or(offer->ep_attr->max_msg_size);
  const bool one_mtu = offer.fabric() == "efa-direct" && offer.mtu_bytes() != 0;
  return one_mtu ? std::min(longest, offer.mtu_bytes()) : longest;
}

std::size_t longest_write(const Info& offer, const Endpoint& endpoint) {
  const std::size_t longest =
      endpoint.option<std::size_t>(kOptionMaxRmaBytes).value_or(offer->ep_attr->max_msg_size);
  return offer.is_efa() ? std::min(longest, kEfaLongestWrite) : longest;
}

std::uint32_t at_most(std::size_t value, std::uint32_t limit) {
  return static_cast<std::uint32_t>(std::min<std::size_t>(value, limit));
}

}  // namespace

std::string_view to_string(Carriage carriage) {
  switch (carriage) {
    case Carriage::packets: return "packets";
    case Carriage::emulated: return "emulated write";
    case Carriage::pulled: return "emulated write, by device read";
    case Carriage::device: return "device write";
  }
  return "unknown";
}

std::uint32_t window_for(const Info& offer, const Settings& settings) {
  return at_most(std::min(offer->tx_attr->size, offer->rx_attr->size), settings.window);
}

EndpointOptions lane_options(const Info& offer, const Settings& settings, bool sends) {
  const std::size_t window = window_for(offer, settings);
  if (!offer.is_efa_protocol()) {
    if (sends) return {.sends = window, .waitable = true};
    return {.receives = window, .immediates = window, .waitable = true};
  }
  // With a receive for all that a window can bring, no send waits for a frozen peer, and so no
  // close does. A long packet is several to the device, and a write that is pulled has an answer.
  constexpr std::size_t kBytesPerSend = 8192;
  const std::size_t sends_per_packet = (settings.packet_bytes + kBytesPerSend - 1) / kBytesPerSend;
  if (sends) return {.sends = window, .receives = window, .waitable = true};
  return {.receives = window * sends_per_packet, .immediates = window, .waitable = true};
}

Result<Abilities> abilities_of(const Info& offer, const Endpoint& endpoint,
                               const Settings& settings) {
  const Carriage carriage = carriage_of(offer, endpoint, settings);
  const std::uint32_t sources = at_most(offer->tx_attr->iov_limit, kMaxSources);
  const Capabilities capabilities{
      .max_write_bytes = carriage == Carriage::packets ? 0 : longest_write(offer, endpoint),
      .max_packet_bytes = at_most(longest_packet(offer, endpoint), settings.packet_bytes),
      .window = window_for(offer, settings),
      // With an immediate and a second buffer, efa falls back to emulation and efa-direct breaks.
      .max_write_sources = offer.is_efa() ? 1 : sources,
      .max_packet_sources = sources,
      .needs_registration = (offer->domain_attr->mr_mode & FI_MR_LOCAL) != 0,
  };
  if (capabilities.max_packet_bytes < 1024 || capabilities.window < 4) {
    return fail(Errc::unsupported,
                "provider {} queues {} messages of {} bytes, but 4 of 1024 are needed",
                offer.provider(), capabilities.window, capabilities.max_packet_bytes);
  }
  return Abilities{carriage, ((offer->mode | offer->rx_attr->mode) & FI_RX_CQ_DATA) != 0,
                   capabilities};
}

}  // namespace framewire::detail::fabric
