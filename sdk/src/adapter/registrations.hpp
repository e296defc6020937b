#pragma once

#include <map>
#include <memory>
#include <utility>

#include "adapter/data_path.hpp"
#include "memory/region.hpp"

namespace framewire::detail {

/// The regions that are registered with one path. Each is registered once, and stays mapped for
/// as long as it is registered.
class Registrations {
 public:
  explicit Registrations(DataPath& path) : path_(path) {}

  /// Valid while the caller keeps the region.
  Result<const Registration*> get(const std::shared_ptr<Region>& region, Access access);

  /// Lets go of the regions that nobody uses any more.
  void sweep();

 private:
  struct Entry {
    std::weak_ptr<Region> region;  // Also keeps its address from being used by another.
    MemoryOwner mapping;
    std::unique_ptr<Registration> registration;
  };

  DataPath& path_;
  std::map<std::pair<const Region*, Access>, Entry> entries_;
};

}  // namespace framewire::detail
