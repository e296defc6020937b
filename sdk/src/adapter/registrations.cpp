#include "adapter/registrations.hpp"

#include "base/errors.hpp"

namespace framewire::detail {

Result<void> Registrations::Pin::make(MemoryRange memory, Access access) {
  auto made = path->register_memory(memory, access);
  FRAMEWIRE_TRY(made);
  registration = *std::move(made);
  return {};
}

Result<const Registration*> Registrations::get(const std::shared_ptr<Region>& region,
                                               Access access) {
  auto found = entries_.find({region.get(), access});
  if (found == entries_.end()) {
    const auto pin = std::make_shared<Pin>(Pin{path_, region->mapping, nullptr});
    const MemoryRange memory{region->bytes, region->shared_descriptor};
    if (queue_ == nullptr) FRAMEWIRE_TRY(pin->make(memory, access));
    found = entries_.emplace(std::pair(region.get(), access), Entry{region, pin, {}}).first;
    if (queue_ != nullptr) {
      found->second.pinning = queue_->run([=] { return pin->make(memory, access); });
      pinning_.push_back(&found->second);
    }
  }
  const Entry& entry = found->second;
  return entry.pinning.valid() ? nullptr : entry.pin->registration.get();
}

Result<bool> Registrations::poll() {
  bool has_news = false;
  // The queue keeps their order.
  while (!pinning_.empty() && is_ready(pinning_.front()->pinning)) {
    Entry& entry = *pinning_.front();
    pinning_.erase(pinning_.begin());
    FRAMEWIRE_TRY(entry.pinning.get());
    has_news = true;
  }
  return has_news;
}

void Registrations::sweep() {
  for (auto each = entries_.begin(); each != entries_.end();) {
    Entry& entry = each->second;
    const bool is_unused = entry.region.expired() && !entry.pinning.valid();
    if (is_unused && queue_ != nullptr) queue_->dispose(std::move(entry.pin));
    each = is_unused ? entries_.erase(each) : std::next(each);
  }
}

}  // namespace framewire::detail
