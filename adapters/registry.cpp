// The one place that lists the adapters and the foreign kinds of connection.

#include "adapter/adapter.hpp"
#include "adapters/tcp/tcp_adapter.hpp"
#include "adapters/verbs/verbs_adapter.hpp"
#include "connection/kind.hpp"

namespace framewire::detail {

Adapters make_adapters([[maybe_unused]] const LibraryPaths& libraries) {
  Adapters adapters;
  // shm

  // efa

#ifdef FRAMEWIRE_HAS_VERBS
  adapters.push_back(verbs::make_adapter(libraries));
#endif

  adapters.push_back(tcp::make_adapter());

  // fabric
  return adapters;
}

ConnectionKinds make_foreign_kinds([[maybe_unused]] const LibraryPaths& libraries) {
  ConnectionKinds kinds;
  return kinds;
}

}  // namespace framewire::detail
