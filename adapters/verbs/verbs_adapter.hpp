#pragma once

#include <memory>

#include "adapter/adapter.hpp"

namespace framewire::detail::verbs {

/// verbs://: reliable connections on RoCE and InfiniBand, through rdma-core.
std::unique_ptr<Adapter> make_adapter(const LibraryPaths& libraries);

}  // namespace framewire::detail::verbs
