#include "adapters/fabric/info.hpp"

#include <rdma/fi_errno.h>

#include <cstring>
#include <new>

#include "adapters/fabric/signal_guard.hpp"

namespace framewire::detail::fabric {
namespace {

/// A name for fi_freeinfo() to free.
char* name_for_hints(const std::string& name) {
  if (name.empty()) return nullptr;
  char* const copy = ::strdup(name.c_str());
  if (copy == nullptr) throw std::bad_alloc();
  return copy;
}

std::string_view name_or_empty(const char* name) { return name == nullptr ? "" : name; }

}  // namespace

Info::Info(const Library& library, const fi_info* original)
    : info_(library.functions().dupinfo(original), Free{&library}) {
  if (!info_) throw std::bad_alloc();
}

Info Info::hints(const Library& library, const std::string& provider, const std::string& fabric,
                 const std::string& domain) {
  Info hints(library, nullptr);
  hints->fabric_attr->prov_name = name_for_hints(provider);
  hints->fabric_attr->name = name_for_hints(fabric);
  hints->domain_attr->name = name_for_hints(domain);
  return hints;
}

Result<std::vector<Info>> Info::find(const char* node, const char* service,
                                     std::uint64_t flags) const {
  const SignalGuard guard;  // The first search loads the providers that are plugins.
  fi_info* first = nullptr;
  const int status =
      library().functions().getinfo(library().api_version(), node, service, flags, get(), &first);
  std::vector<Info> offers;
  if (status == -FI_ENODATA) return offers;
  if (status != 0) return library().error("cannot list libfabric's providers", status);

  const std::unique_ptr<fi_info, Free> list(first, info_.get_deleter());
  for (const fi_info* offer = first; offer != nullptr; offer = offer->next) {
    offers.push_back(Info(library(), offer));
  }
  return offers;
}

std::string_view Info::provider() const noexcept {
  return name_or_empty(info_->fabric_attr->prov_name);
}

std::string_view Info::fabric() const noexcept { return name_or_empty(info_->fabric_attr->name); }

std::string_view Info::domain() const noexcept { return name_or_empty(info_->domain_attr->name); }

bool Info::uses_ip() const noexcept {
  const std::uint32_t format = info_->addr_format;
  return format == FI_SOCKADDR || format == FI_SOCKADDR_IN || format == FI_SOCKADDR_IN6;
}

std::size_t Info::mtu_bytes() const noexcept {
  const fid_nic* const nic = info_->nic;
  return nic != nullptr && nic->link_attr != nullptr ? nic->link_attr->mtu : 0;
}

}  // namespace framewire::detail::fabric
