#include "fabric/checker/objects.hpp"

#include <rdma/fi_errno.h>
#include <sys/resource.h>

#include <cstring>

#include "fabric/checker/checked_endpoint.hpp"

namespace framewire::test::checker {
namespace {

/// The header of an object that refuses to close while it is in use.
template <typename Object, typename Base>
fid header_of(std::size_t kind) {
  static fi_ops operations = [] {
    auto table = table_of<fi_ops>();
    table.close = [](fid* header) {
      Object& object = object_of<Object, Base>(header);
      if (object.users > 0) return violate(7, "an object was closed while it was in use");
      delete &object;
      return 0;
    };
    return table;
  }();
  return {kind, nullptr, &operations};
}

int register_region(fid* header, const void* start, std::size_t bytes, std::uint64_t access,
                    std::uint64_t /*offset*/, std::uint64_t /*key*/, std::uint64_t /*flags*/,
                    fid_mr** region, void* /*context*/) {
  auto& domain = object_of<Domain, fid_domain>(header);
  rlimit limit{};
  ::getrlimit(RLIMIT_MEMLOCK, &limit);
  if (domain.device.pins_memory && bytes > limit.rlim_cur) return -FI_ENOMEM;
  if (bytes == 0) return -FI_EINVAL;
  *region = new Region(domain, {static_cast<const std::byte*>(start), bytes}, access);
  return 0;
}

int insert_address(fid_av* base, const void* name, std::size_t /*count*/, fi_addr_t* index,
                   std::uint64_t /*flags*/, void* /*context*/) {
  auto& addresses = static_cast<AddressVector&>(*base);
  EfaAddress peer;
  std::memcpy(&peer, name, sizeof peer);
  if (addresses.peer || peer != EfaAddress::make(peer.queue_pair, peer.queue_key)) return 0;
  addresses.peer = peer;
  *index = 0;
  return 1;
}

int remove_address(fid_av* base, fi_addr_t* /*index*/, std::size_t /*count*/,
                   std::uint64_t /*flags*/) {
  auto& addresses = static_cast<AddressVector&>(*base);
  if (addresses.endpoint != nullptr && addresses.endpoint->has_work_in_flight()) {
    return violate(7, "an address was removed with work in flight");
  }
  addresses.peer.reset();
  return 0;
}

template <typename Queue>
const char* device_words(Queue* /*queue*/, int /*code*/, const void* /*data*/, char* /*room*/,
                         std::size_t /*size*/) {
  return "reported by the checker";
}

}  // namespace

Fabric::Fabric() : fid_fabric{} {
  static fi_ops_fabric operations = [] {
    auto table = table_of<fi_ops_fabric>();
    table.domain = [](fid_fabric* fabric, fi_info* offer, fid_domain** domain, void*) {
      *domain = new Domain(static_cast<Fabric&>(*fabric), *offer);
      return 0;
    };
    table.eq_open = [](fid_fabric* fabric, fi_eq_attr*, fid_eq** queue, void*) {
      *queue = new EventQueue(static_cast<Fabric&>(*fabric));
      return 0;
    };
    return table;
  }();
  fid = header_of<Fabric, fid_fabric>(FI_CLASS_FABRIC);
  ops = &operations;
}

Domain::Domain(Fabric& fabric, const fi_info& offer)
    : fid_domain{},
      fabric_use(fabric),
      direct(std::string_view(offer.fabric_attr->name) == "efa-direct") {
  static fi_ops_domain operations = [] {
    auto table = table_of<fi_ops_domain>();
    table.av_open = [](fid_domain* domain, fi_av_attr*, fid_av** addresses, void*) {
      *addresses = new AddressVector(static_cast<Domain&>(*domain));
      return 0;
    };
    table.cq_open = [](fid_domain* domain, fi_cq_attr* wanted, fid_cq** queue, void*) {
      if (wanted->wait_obj != FI_WAIT_NONE || wanted->format != FI_CQ_FORMAT_DATA)
        return -FI_ENOSYS;
      *queue = new CompletionQueue(static_cast<Domain&>(*domain), wanted->size);
      return 0;
    };
    table.endpoint = [](fid_domain* domain, fi_info* wanted, fid_ep** endpoint, void*) {
      *endpoint = new CheckedEndpoint(static_cast<Domain&>(*domain), *wanted);
      return 0;
    };
    return table;
  }();
  static fi_ops_mr memory_operations{sizeof(fi_ops_mr), register_region, nullptr, nullptr};
  fid = header_of<Domain, fid_domain>(FI_CLASS_DOMAIN);
  ops = &operations;
  mr = &memory_operations;
}

Region* Domain::find(std::uint64_t key, std::uint64_t address, std::size_t bytes,
                     std::uint64_t access) {
  const auto found = regions.find(key);
  if (found == regions.end()) return nullptr;
  Region& region = *found->second;
  const std::uint64_t offset = address - reinterpret_cast<std::uintptr_t>(region.bytes.data());
  const bool covers = offset <= region.bytes.size() && bytes <= region.bytes.size() - offset;
  return covers && (region.access & access) == access ? &region : nullptr;
}

Region::Region(Domain& owner, std::span<const std::byte> memory, std::uint64_t allowed)
    : fid_mr{}, domain(owner), domain_use(owner), bytes(memory), access(allowed) {
  fid = header_of<Region, fid_mr>(FI_CLASS_MR);
  key = domain.next_key++;
  mem_desc = reinterpret_cast<void*>(key);  // Not a pointer, so that a stale one is safe to check.
  domain.regions[key] = this;
}

Region::~Region() { domain.regions.erase(key); }

AddressVector::AddressVector(Domain& domain) : fid_av{}, domain_use(domain) {
  static fi_ops_av operations = [] {
    auto table = table_of<fi_ops_av>();
    table.insert = insert_address;
    table.remove = remove_address;
    return table;
  }();
  fid = header_of<AddressVector, fid_av>(FI_CLASS_AV);
  ops = &operations;
}

CompletionQueue::CompletionQueue(Domain& domain, std::size_t size)
    : fid_cq{}, domain_use(domain), entries(size) {
  static fi_ops_cq operations = [] {
    auto table = table_of<fi_ops_cq>();
    table.read = [](fid_cq* queue, void* room, std::size_t count) {
      return static_cast<CompletionQueue*>(queue)->endpoint->read(
          {static_cast<fi_cq_data_entry*>(room), count});
    };
    table.readerr = [](fid_cq* queue, fi_cq_err_entry* entry, std::uint64_t) {
      return static_cast<CompletionQueue*>(queue)->endpoint->read_error(*entry);
    };
    table.strerror = device_words;
    return table;
  }();
  fid = header_of<CompletionQueue, fid_cq>(FI_CLASS_CQ);
  ops = &operations;
}

EventQueue::EventQueue(Fabric& fabric) : fid_eq{}, fabric_use(fabric) {
  static fi_ops_eq operations = [] {
    auto table = table_of<fi_ops_eq>();
    table.read = [](fid_eq*, std::uint32_t*, void*, std::size_t, std::uint64_t) -> ssize_t {
      return current_faults().endpoint_error != 0 ? -FI_EAVAIL : -FI_EAGAIN;
    };
    table.readerr = [](fid_eq*, fi_eq_err_entry* entry, std::uint64_t) -> ssize_t {
      entry->prov_errno = current_faults().endpoint_error;
      entry->err = error_of_device_code(entry->prov_errno);
      return sizeof *entry;
    };
    table.strerror = device_words;
    return table;
  }();
  fid = header_of<EventQueue, fid_eq>(FI_CLASS_EQ);
  ops = &operations;
}

int error_of_device_code(int code) {
  switch (code) {
    case 1: return FI_ECANCELED;
    case 5:
    case 7:
    case 18: return FI_EINVAL;
    case 6:
    case 11: return FI_EMSGSIZE;
    case 8:
    case 13:
    case 4124:
    case 4126: return FI_ECONNABORTED;
    case 9:
    case 14: return FI_ENOTCONN;
    case 10: return FI_ENORX;
    case 15: return FI_EHOSTUNREACH;
    default: return FI_EIO;
  }
}

}  // namespace framewire::test::checker
