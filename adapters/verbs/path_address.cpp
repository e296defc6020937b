#include "adapters/verbs/path_address.hpp"

#include "adapters/verbs/options.hpp"
#include "base/errors.hpp"
#include "probe/bytes.hpp"

namespace framewire::detail::verbs {
namespace {

template <typename Struct>
std::vector<std::byte> bytes_of(const Struct& value) {
  probe::Writer measure({});
  measure(value);
  std::vector<std::byte> bytes(measure.size());
  probe::Writer write(bytes);
  write(value);
  return bytes;
}

Error bad_address(std::string_view what, std::uint64_t value) {
  return fail(Errc::malformed, "the peer's verbs address has an impossible {}: {}", what, value);
}

}  // namespace

std::vector<std::byte> PathAddress::encode() const { return bytes_of(*this); }

Result<PathAddress> PathAddress::decode(std::span<const std::byte> bytes) {
  PathAddress address;
  probe::Reader read(bytes);
  read(address);
  if (!read.ok()) return bad_address("length", bytes.size());
  if (address.fabric > Fabric::roce_v2) {
    return bad_address("fabric", static_cast<std::uint64_t>(address.fabric));
  }
  if (!is_valid_mtu(address.mtu_bytes)) return bad_address("MTU", address.mtu_bytes);
  for (const LaneAddress& lane : address.lanes) {
    // Queue pairs 0 and 1 belong to the fabric's management.
    if (lane.queue_pair < 2 || lane.queue_pair > kMax24Bits) {
      return bad_address("queue pair", lane.queue_pair);
    }
    if (lane.first_sequence > kMax24Bits) {
      return bad_address("sequence number", lane.first_sequence);
    }
  }
  return address;
}

std::vector<std::byte> Greeting::encode() const { return bytes_of(*this); }

Result<Greeting> Greeting::decode(std::span<const std::byte> bytes) {
  Greeting greeting;
  probe::Reader read(bytes);
  read(greeting);
  if (read.ok() && greeting.lane <= kLanes.back()) return greeting;
  return Error::fixed(Errc::malformed, "the rdma_cm private data is not Framewire's");
}

}  // namespace framewire::detail::verbs
