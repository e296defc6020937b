#include "adapters/cdi/fabric_link.hpp"
#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {

Result<FabricPort> FabricPort::open(fabric::Info offer, std::size_t buffers, std::uint64_t access,
                                    const fabric::EndpointOptions& options) {
  FabricPort port;
  port.contexts_.resize(buffers);

  auto domain = fabric::Domain::open(std::move(offer));
  FRAMEWIRE_TRY(domain);
  port.domain_ = *std::move(domain);

  auto pool = Region::map(buffers * kStrideBytes, Backing::pages);
  FRAMEWIRE_TRY(pool);
  port.pool_ = *std::move(pool);
  auto registration = port.domain_->register_memory(port.pool_->bytes, access);
  FRAMEWIRE_TRY(registration);
  port.pool_registration_ = *std::move(registration);

  auto endpoint = fabric::Endpoint::open(*port.domain_, options);
  FRAMEWIRE_TRY(endpoint);
  port.endpoint_ = *std::move(endpoint);
  if (port.endpoint_->name().size() > wire::Gid().size()) {
    return fail(Errc::unsupported, "this libfabric's addresses have {} bytes, and AWS CDI's {}",
                port.endpoint_->name().size(), wire::Gid().size());
  }
  return port;
}

wire::Gid FabricPort::gid() const {
  wire::Gid gid{};
  std::copy(endpoint_->name().begin(), endpoint_->name().end(), gid.begin());
  return gid;
}

}  // namespace framewire::detail::cdi_wire
