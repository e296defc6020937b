#include "adapter/registrations.hpp"

#include "base/errors.hpp"

namespace framewire::detail {

Result<const Registration*> Registrations::get(const std::shared_ptr<Region>& region,
                                               Access access) {
  auto found = entries_.find({region.get(), access});
  if (found == entries_.end()) {
    auto registration = path_.register_memory({region->bytes, region->shared_descriptor}, access);
    FRAMEWIRE_TRY(registration);
    Entry entry{region, region->mapping, *std::move(registration)};
    found = entries_.emplace(std::pair(region.get(), access), std::move(entry)).first;
  }
  return found->second.registration.get();
}

void Registrations::sweep() {
  std::erase_if(entries_, [](const auto& entry) { return entry.second.region.expired(); });
}

}  // namespace framewire::detail
