#pragma once

#include <future>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include "adapter/data_path.hpp"
#include "io/background.hpp"
#include "memory/region.hpp"

namespace framewire::detail {

/// The regions that are registered with one path. Each is registered once, and stays mapped for
/// as long as it is registered.
class Registrations {
 public:
  /// With a `queue`, memory is pinned and let go there.
  Registrations(std::shared_ptr<DataPath> path, BackgroundQueue* queue)
      : path_(std::move(path)), queue_(queue) {}

  /// Valid while the caller keeps the region. Null while it is being pinned: ask again when poll()
  /// has news.
  Result<const Registration*> get(const std::shared_ptr<Region>& region, Access access);

  /// Whether any pinning has finished since the last call.
  Result<bool> poll();

  /// Lets go of the regions that nobody uses any more.
  void sweep();

 private:
  struct Pin {
    std::shared_ptr<DataPath> path;
    MemoryOwner mapping;
    std::unique_ptr<Registration> registration;

    Result<void> make(MemoryRange memory, Access access);
  };

  struct Entry {
    std::weak_ptr<Region> region;  // Also keeps its address from being used by another.
    std::shared_ptr<Pin> pin;
    std::future<Result<void>> pinning;  // Valid until poll() has seen it finish.
  };

  std::shared_ptr<DataPath> path_;
  BackgroundQueue* queue_;
  std::map<std::pair<const Region*, Access>, Entry> entries_;
  std::vector<Entry*> pinning_;
};

}  // namespace framewire::detail
