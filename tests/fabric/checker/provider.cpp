// The checker's table of functions, and the offers of its efa provider.

#include <rdma/fi_errno.h>

#include <cstdlib>
#include <cstring>
#include <string_view>
#include <utility>

#include "fabric/checker/objects.hpp"

namespace framewire::test::checker {
namespace {

constexpr std::size_t kQueueEntries = 512;
constexpr int kMemoryRules = FI_MR_LOCAL | FI_MR_VIRT_ADDR | FI_MR_ALLOCATED | FI_MR_PROV_KEY;

bool matches(const char* wanted, std::string_view name) {
  return wanted == nullptr || wanted == name;
}

bool fits(const fi_info& hints, bool direct, const Device& device) {
  const bool common = matches(hints.fabric_attr->prov_name, "efa") &&
                      matches(hints.fabric_attr->name, direct ? "efa-direct" : "efa") &&
                      hints.ep_attr->type != FI_EP_MSG && hints.domain_attr->cq_data_size <= 4 &&
                      (hints.domain_attr->mr_mode & kMemoryRules) == kMemoryRules;
  if (!common || !direct) return common;
  if ((hints.mode & FI_CONTEXT2) == 0 || hints.tx_attr->msg_order != 0) return false;
  if ((hints.caps & FI_RMA) == 0) return true;
  return device.reads && device.writes &&
         (device.unsolicited_writes || (hints.mode & FI_RX_CQ_DATA) != 0);
}

/// The real library copies and frees an offer's NIC through these.
fid_nic* describe_nic(bool link_up) {
  static fi_ops operations = [] {
    auto table = table_of<fi_ops>();
    table.close = [](fid*) { return 0; };
    table.control = [](fid* nic, int, void* copy) {
      *static_cast<fid**>(copy) = nic;
      return 0;
    };
    return table;
  }();
  static fi_link_attr up{nullptr, kMtuBytes, 0, FI_LINK_UP, nullptr};
  static fi_link_attr down{nullptr, kMtuBytes, 0, FI_LINK_DOWN, nullptr};
  static fid_nic working{{FI_CLASS_NIC, nullptr, &operations}, nullptr, nullptr, &up, nullptr};
  static fid_nic broken{{FI_CLASS_NIC, nullptr, &operations}, nullptr, nullptr, &down, nullptr};
  return link_up ? &working : &broken;
}

fi_info* make_offer(const fi_info& hints, bool direct, const Device& device) {
  fi_info* const offer = real_library().functions().dupinfo(nullptr);
  offer->caps = hints.caps;
  offer->mode = direct ? FI_CONTEXT2 | (hints.mode & FI_RX_CQ_DATA) : 0;
  offer->addr_format = FI_ADDR_EFA;
  const EfaAddress address = EfaAddress::make(0, 0);
  offer->src_addrlen = sizeof address;
  offer->src_addr = std::memcpy(std::malloc(sizeof address), &address, sizeof address);
  offer->nic = describe_nic(device.link_up);
  offer->fabric_attr->prov_name = ::strdup("efa");
  offer->fabric_attr->name = ::strdup(direct ? "efa-direct" : "efa");
  offer->domain_attr->name = ::strdup("efa_0-rdm");
  offer->domain_attr->mr_mode = kMemoryRules;
  offer->domain_attr->mr_key_size = offer->domain_attr->cq_data_size = 4;
  offer->ep_attr->type = FI_EP_RDM;
  // On efa-direct this is the limit of a write, if there are writes, and says nothing of sends.
  const bool has_rma = (hints.caps & FI_RMA) != 0;
  const std::size_t direct_limit = has_rma ? device.longest_write_bytes : kMtuBytes;
  offer->ep_attr->max_msg_size = direct ? direct_limit : SIZE_MAX;
  offer->tx_attr->size = offer->rx_attr->size = kQueueEntries;
  offer->tx_attr->iov_limit = direct ? 2 : 4;
  offer->rx_attr->iov_limit = offer->tx_attr->rma_iov_limit = 1;
  offer->rx_attr->mode = offer->mode;
  return offer;
}

int list_offers(std::uint32_t /*version*/, const char* node, const char* /*service*/,
                std::uint64_t /*flags*/, const fi_info* hints, fi_info** offers) {
  *offers = nullptr;
  const Device device = current_device();
  if (!device.present || node != nullptr) return -FI_ENODATA;
  for (const bool direct : {false, true}) {  // Each goes in front, so efa-direct comes first.
    if (!fits(*hints, direct, device)) continue;
    fi_info* const offer = make_offer(*hints, direct, device);
    offer->next = std::exchange(*offers, offer);
  }
  return *offers == nullptr ? -FI_ENODATA : 0;
}

}  // namespace

detail::fabric::Functions functions() {
  detail::fabric::Functions table = real_library().functions();
  table.version = []() -> std::uint32_t { return FI_VERSION(2, 4); };
  table.getinfo = list_offers;
  table.fabric = [](fi_fabric_attr*, fid_fabric** fabric, void*) {
    *fabric = new Fabric;
    return 0;
  };
  return table;
}

}  // namespace framewire::test::checker
