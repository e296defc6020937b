#include "adapters/cdi/fabric_link.hpp"
#include "base/errors.hpp"

namespace framewire::detail::cdi_wire {

Result<FabricPort> FabricPort::open(fabric::Info offer, std::size_t buffers,
                                    std::size_t buffer_bytes) {
  constexpr std::size_t kCacheLineBytes = 64;
  FabricPort port;
  port.buffer_bytes_ = buffer_bytes;
  port.stride_bytes_ = round_up(buffer_bytes, kCacheLineBytes);
  port.contexts_.resize(buffers);

  auto domain = fabric::Domain::open(std::move(offer));
  FRAMEWIRE_TRY(domain);
  port.domain_ = *std::move(domain);

  auto pool = Region::map(buffers * port.stride_bytes_, Backing::pages);
  FRAMEWIRE_TRY(pool);
  port.pool_ = *std::move(pool);
  auto registration = port.domain_->register_memory(port.pool_->bytes, FI_SEND | FI_RECV);
  FRAMEWIRE_TRY(registration);
  port.pool_registration_ = *std::move(registration);

  auto endpoint = fabric::Endpoint::open(*port.domain_, {.completion_entries = buffers});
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

Result<void*> FabricPort::descriptor_for(const std::shared_ptr<Region>& region) {
  for (const Source& source : sources_) {
    const bool is_same = !source.region.owner_before(region) && !region.owner_before(source.region);
    if (is_same) return source.registration.descriptor();
  }
  sources_.remove_if([](const Source& source) { return source.region.expired(); });
  auto registration = domain_->register_memory(region->bytes, FI_SEND);
  FRAMEWIRE_TRY(registration);
  sources_.push_front({region, region->mapping, *std::move(registration)});
  return sources_.front().registration.descriptor();
}

}  // namespace framewire::detail::cdi_wire
