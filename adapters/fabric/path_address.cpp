#include "adapters/fabric/path_address.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "base/text.hpp"
#include "probe/bytes.hpp"

namespace framewire::detail::fabric {
namespace {

/// From 2.6 on, the efa fabric's protocol reaches back only as far as 2.0.
bool efa_releases_fit(std::uint32_t one, std::uint32_t other) {
  return std::max(one, other) < FI_VERSION(2, 6) || std::min(one, other) >= FI_VERSION(2, 0);
}

}  // namespace

std::vector<std::byte> PathAddress::encode() const {
  probe::Writer measure({});
  measure(*this);
  std::vector<std::byte> bytes(measure.size());
  probe::Writer writer(bytes);
  writer(*this);
  return bytes;
}

Result<PathAddress> PathAddress::decode(std::span<const std::byte> bytes) {
  PathAddress address;
  probe::Reader reader(bytes);
  reader(address);
  if (!reader.ok() || address.carriage > Carriage::device) {
    return fail(Errc::malformed, "the peer's address of {} bytes is not a libfabric path's",
                bytes.size());
  }
  return address;
}

Result<void> PathAddress::check_compatible(const PathAddress& peer) const {
  if (kind != peer.kind) {
    return fail(
        Errc::unsupported,
        "this end uses {} (libfabric {}) and the peer {} (libfabric {}); give both the same "
        "provider= or fabric=",
        kind, describe_version(library_version), printable(peer.kind),
        describe_version(peer.library_version));
  }
  // The shm provider's structures in shared memory change from release to release.
  if ((kind == "shm" && library_version != peer.library_version) ||
      (kind == "efa" && !efa_releases_fit(library_version, peer.library_version))) {
    return fail(Errc::unsupported,
                "{} in libfabric {} cannot talk to the peer's {}; install one release on both",
                kind, describe_version(library_version), describe_version(peer.library_version));
  }
  if (std::min(carriage, peer.carriage) != Carriage::packets && shares_immediates_with(peer) &&
      writes_use_receives != peer.writes_use_receives) {
    return fail(Errc::unsupported,
                "only one of the two {} devices can be written to without a posted receive; use "
                "writes=0",
                kind);
  }
  return {};
}

}  // namespace framewire::detail::fabric
