#include "adapters/verbs/memory.hpp"

#include <utility>

#include "base/locked_memory.hpp"
#include "base/text.hpp"

namespace framewire::detail::verbs {

Result<ProtectionDomain> ProtectionDomain::create(const Device& device) {
  const Verbs& verbs = device.verbs();
  Handle<ibv_pd> domain(verbs.alloc_pd(device.get()), verbs.dealloc_pd);
  if (!domain) return system_error("cannot create an RDMA protection domain", errno);
  return ProtectionDomain(verbs, std::move(domain));
}

ProtectionDomain::ProtectionDomain(const Verbs& verbs, Handle<ibv_pd> domain) noexcept
    : verbs_(&verbs), domain_(std::move(domain)) {}

Result<std::unique_ptr<MemoryRegion>> ProtectionDomain::pin(std::span<std::byte> bytes,
                                                            unsigned access) const {
  const auto address = reinterpret_cast<std::uintptr_t>(bytes.data());
  Handle<ibv_mr> region(verbs_->reg_mr(get(), bytes.data(), bytes.size(), address, access),
                        verbs_->dereg_mr);
  if (region) return std::make_unique<MemoryRegion>(std::move(region));
  const int number = errno;
  return pinning_error(fmt::format("cannot register {} with {}", describe_bytes(bytes.size()),
                                   domain_->context->device->name),
                       bytes.size(), number);
}

}  // namespace framewire::detail::verbs
