#pragma once

#include <memory>

#include "adapter/adapter.hpp"

namespace framewire::detail {

/// verbs://: reliable connections on RoCE and InfiniBand, through rdma-core.
std::unique_ptr<Adapter> make_verbs_adapter(const LibraryPaths& libraries);

}  // namespace framewire::detail
