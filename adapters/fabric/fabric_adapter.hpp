#pragma once

#include <memory>

#include "adapter/adapter.hpp"

namespace framewire::detail {

/// efa://, the Elastic Fabric Adapter of Amazon EC2.
std::unique_ptr<Adapter> make_efa_adapter(const LibraryPaths& libraries);

/// fabric://, any libfabric provider of reliable datagrams.
std::unique_ptr<Adapter> make_fabric_adapter(const LibraryPaths& libraries);

}  // namespace framewire::detail
