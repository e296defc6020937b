#pragma once

#include <memory>

#include "connection/kind.hpp"

namespace framewire::detail {

/// cdi://, the wire protocol of the AWS CDI SDK.
std::unique_ptr<ConnectionKind> make_cdi_kind(const LibraryPaths& libraries);

}  // namespace framewire::detail
