#include "adapters/fabric/offers.hpp"

#include <rdma/fi_domain.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <functional>
#include <set>
#include <utility>

#include "base/errors.hpp"
#include "base/text.hpp"

namespace framewire::detail::fabric {
namespace {

/// Refused as "verbs". Tests reach it by this full name, having no other provider with a device.
constexpr std::string_view kVerbsRxm = "verbs;ofi_rxm";

/// Release 1.17 calls its reliable-datagram TCP provider "net"; later ones call it "tcp".
std::string provider_in(const Library& library, const std::string& provider) {
  if (provider != "tcp" && provider != "net") return provider;
  return library.version() < FI_VERSION(1, 18) ? "net" : "tcp";
}

Info hints_for(const Library& library, const Settings& settings, std::uint64_t capabilities,
               std::uint64_t mode) {
  Info hints = Info::hints(library, provider_in(library, settings.provider), settings.fabric);
  // Without FI_LOCAL_COMM, efa keeps to the device within a host too, and can then be waited on.
  hints->caps = FI_MSG | capabilities | (settings.provider == "efa" ? FI_REMOTE_COMM : 0);
  hints->mode = FI_CONTEXT | FI_CONTEXT2 | mode;
  hints->ep_attr->type = FI_EP_RDM;
  fi_domain_attr& domain = *hints->domain_attr;
  // FI_MR_LOCAL also turns efa's cache off, so that closing a region really deregisters it.
  domain.mr_mode = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;
  domain.cq_data_size = sizeof(std::uint32_t);
  // Memory is pinned beside the I/O thread.
  domain.threading = FI_THREAD_SAFE;
  // Otherwise a receiver that is not ready would be an error.
  if (settings.provider == "efa") domain.resource_mgmt = FI_RM_ENABLED;
  domain.av_type = FI_AV_TABLE;
  return hints;
}

template <typename Name>
std::string names_of(const std::vector<Info>& offers, Name name) {
  std::set<std::string_view> names;
  for (const Info& offer : offers) names.insert((offer.*name)());
  std::string text;
  for (const std::string_view each : names) text.append(text.empty() ? "" : ", ").append(each);
  return text.empty() ? "none" : text;
}

Error explain_no_efa(const Library& library, const Settings& settings) {
  const std::string version = describe_version(library.version());
  Settings usual = settings;
  usual.fabric = "efa";
  if (const auto offers = list_offers(library, usual); offers && !offers->empty()) {
    return fail(Errc::unavailable,
                "libfabric {} has no fabric efa-direct; install 2.1 or later, or use fabric=efa",
                version);
  }
  if (host_has_efa_device()) {
    return fail(Errc::unavailable,
                "this host has an EFA device, but libfabric {} ({}) cannot use it; use the library "
                "from AWS's EFA installer, and give a container /dev/infiniband",
                version, library.path());
  }
  return fail(Errc::unavailable,
              "this host has no EFA device; attach an Elastic Fabric Adapter to the instance and "
              "load the efa kernel module, or use tcp://");
}

Error explain_no_provider(const Library& library, const Settings& settings) {
  if (settings.provider == "efa") return explain_no_efa(library, settings);
  Settings any;
  any.writes = false;
  Result<std::vector<Info>> others = list_offers(library, any);
  if (!others) return others.error();
  std::erase_if(*others, [](const Info& offer) { return !check_usable(offer); });
  return fail(Errc::unavailable,
              "libfabric {} has no provider \"{}\", or no device for it; set provider= to one that "
              "works here: {}",
              describe_version(library.version()), printable(settings.provider),
              names_of(*others, &Info::provider));
}

/// The efa provider names a domain after its device, with "-rdm" added.
bool is_on_device(const Info& offer, const std::string& device) {
  return device.empty() || offer.domain() == device || offer.domain() == device + "-rdm";
}

}  // namespace

Result<void> check_usable(const Info& offer) {
  const fid_nic* const nic = offer->nic;
  if (nic != nullptr && nic->link_attr != nullptr && nic->link_attr->state == FI_LINK_DOWN) {
    return fail(Errc::unavailable,
                "the link of {} is down; bring it up, or set another device=", offer.domain());
  }
  if (offer.provider() == "tcp;ofi_rxm" && offer.library().version() < FI_VERSION(1, 18)) {
    return fail(Errc::unsupported,
                "this release's tcp;ofi_rxm crashes when it is closed during a write; use "
                "provider=tcp");
  }
  // As ofi_rxm closes a connection, it posts the receive of each unread message again, on the
  // endpoint that it has just freed (1.17 to 2.6). Only over tcp is the receive queue a shared one.
  const bool on_verbs = offer.provider() == kVerbsRxm;
  if (on_verbs || offer.provider() == "net;ofi_rxm") {
    return fail(Errc::unsupported, "{} can crash when it is closed as a packet arrives; use {}",
                offer.provider(), on_verbs ? "verbs://" : "provider=tcp");
  }
  return {};
}

Result<std::vector<Info>> list_offers(const Library& library, const Settings& settings,
                                      const std::string& host) {
  const auto find = [&](std::uint64_t capabilities, std::uint64_t mode) {
    const Info hints = hints_for(library, settings, capabilities, mode);
    auto offers = host.empty() ? hints.find() : hints.find(host.c_str(), nullptr, FI_SOURCE);
    // Release 1.15 ignores the name of the fabric.
    if (offers && settings.fabric == "efa-direct")
      std::erase_if(*offers, std::mem_fn(&Info::is_efa_protocol));
    return offers;
  };
  if (settings.writes) {
    // efa-direct takes FI_RX_CQ_DATA whenever it is offered, so offer it only when nothing else
    // fits.
    for (const std::uint64_t mode : {std::uint64_t{0}, std::uint64_t{FI_RX_CQ_DATA}}) {
      Result<std::vector<Info>> offers = find(FI_RMA, mode);
      if (!offers || !offers->empty()) return offers;
    }
  }
  return find(0, 0);
}

Result<Info> choose_offer(const Library& library, const Settings& settings,
                          const std::string& host) {
  Result<std::vector<Info>> offers = list_offers(library, settings);
  FRAMEWIRE_TRY(offers);
  if (offers->empty()) return explain_no_provider(library, settings);
  if (!host.empty() && std::ranges::any_of(*offers, &Info::uses_ip)) {
    offers = list_offers(library, settings, host);
    FRAMEWIRE_TRY(offers);
    if (offers->empty()) {
      return fail(
          Errc::unavailable,
          "provider {} has no device with the address {}; connect through an address of its "
          "device, or set bind= to one",
          printable(settings.provider), host);
    }
  }
  for (Info& offer : *offers) {
    if (!is_on_device(offer, settings.device)) continue;
    if (settings.provider != kVerbsRxm) FRAMEWIRE_TRY(check_usable(offer));
    return std::move(offer);
  }
  return fail(Errc::unavailable, "provider {} has no device \"{}\"; set device= to one of: {}",
              printable(settings.provider), printable(settings.device),
              names_of(*offers, &Info::domain));
}

bool host_has_efa_device() {
  namespace fs = std::filesystem;
  // Where rdma-core looks, so that the two agree.
  const char* const sysfs = ::secure_getenv("SYSFS_PATH");
  std::error_code failure;
  for (fs::directory_iterator device(
           fs::path(sysfs != nullptr ? sysfs : "/sys") / "class/infiniband", failure);
       !failure && device != fs::directory_iterator(); device.increment(failure)) {
    std::error_code no_driver;
    if (fs::read_symlink(device->path() / "device/driver", no_driver).filename() == "efa")
      return true;
  }
  return false;
}

}  // namespace framewire::detail::fabric
