#pragma once

#include <rdma/fi_domain.h>

#include <map>
#include <optional>
#include <span>

#include "fabric/checker/carrier.hpp"
#include "fabric/checker/state.hpp"

// The checker's libfabric objects, but for the endpoint. A caller sees only their first base.

namespace framewire::test::checker {

class CheckedEndpoint;
struct Region;

/// A table of operations that has none yet. Calling one that stays null crashes, as it should: the
/// checker cannot vouch for what it does not model.
template <typename Table>
Table table_of() {
  Table table{};
  table.size = sizeof table;
  return table;
}

template <typename Object, typename Base>
Object& object_of(fid* header) {
  return static_cast<Object&>(*reinterpret_cast<Base*>(header));
}

/// Counts the objects and operations that need another one to stay open.
struct Used {
  int users = 0;
};

class Use {
 public:
  explicit Use(Used& used) : used_(&used) { ++used.users; }

 private:
  struct End {
    void operator()(Used* used) const { --used->users; }
  };
  std::unique_ptr<Used, End> used_;
};

struct Fabric : fid_fabric, Used {
  Fabric();
};

struct Domain : fid_domain, Used {
  Domain(Fabric& fabric, const fi_info& offer);

  /// The region with this key, if it covers these addresses and allows this access.
  Region* find(std::uint64_t key, std::uint64_t address, std::size_t bytes, std::uint64_t access);

  Use fabric_use;
  const Device device = current_device();
  const bool direct;
  std::map<std::uint64_t, Region*> regions;
  std::uint64_t next_key = 1;  // As on the device, a new domain's keys repeat an old one's.
};

struct Region : fid_mr, Used {
  Region(Domain& owner, std::span<const std::byte> memory, std::uint64_t allowed);
  ~Region();

  Domain& domain;
  Use domain_use;
  std::span<const std::byte> bytes;
  std::uint64_t access;
};

struct AddressVector : fid_av, Used {
  explicit AddressVector(Domain& domain);

  Use domain_use;
  std::optional<EfaAddress> peer;  // One is all that the checker models.
  CheckedEndpoint* endpoint = nullptr;
};

struct CompletionQueue : fid_cq, Used {
  CompletionQueue(Domain& domain, std::size_t size);

  Use domain_use;
  std::size_t entries;
  CheckedEndpoint* endpoint = nullptr;
};

struct EventQueue : fid_eq, Used {
  explicit EventQueue(Fabric& fabric);

  Use fabric_use;
};

/// The libfabric error that goes with one of the device's codes.
int error_of_device_code(int code);

}  // namespace framewire::test::checker
